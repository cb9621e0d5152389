testthat::test_check("mote")
