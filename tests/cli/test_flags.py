def test_help_has_a_few_main_options_and_then_groups(hundredfold):
    main, _, rest = hundredfold("generate", "--help").stdout.partition("Main options:")[2].partition("\n\n")
    flags = [line.split()[0] for line in main.splitlines() if line.startswith("  -")]
    assert flags[:2] == ["--rows", "--scale"] and "--out" in flags and len(flags) < 10
    assert "--sheet" in rest.partition("Reading the source:")[2]
