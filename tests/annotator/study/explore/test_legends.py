from annotator.study.explore.legends import OTHER, legend_of


def test_rare_and_empty_values_share_one_colour():
    legend = legend_of([*"abcdefghij" * 2, "rare", ""])
    assert legend.labels == list("abcdefghij")
    assert legend.colours[-3:] == [9, OTHER, OTHER]


def test_many_numbers_become_ordered_ranges():
    legend = legend_of([*map(str, range(2000, 2020)), ""])
    assert legend.is_ordered
    assert (legend.labels[0], legend.labels[-1]) == ("2000 to 2003", "2016 to 2019")
    assert legend.colours == [*(index // 4 for index in range(20)), OTHER]
