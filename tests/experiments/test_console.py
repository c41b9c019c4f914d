from teeter.experiments.console import print_table


def test_a_table_that_is_too_wide_is_continued_and_splits_no_number(capsys):
    others = range(64)
    rows = [[f"agent {n}", "-1000 to +1000", *(f"{n}.{m}%" for m in others)] for n in range(3)]
    print_table("Ratings", ["agent", "interval", *map(str, others)], rows)
    lines = capsys.readouterr().out.splitlines()
    for name, interval, *shares in rows:
        found = " ".join(line.removeprefix(name) for line in lines if line.startswith(name))
        assert found.split() == [*interval.split(), *shares]
