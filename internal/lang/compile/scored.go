package compile

// ObservationsUsed implements ssm.ObservationCounter.
func (m *Model) ObservationsUsed() int { return m.ir.Tally(m.data).Scored }
