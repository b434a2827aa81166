import math

from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from annotator.formats import svg
from annotator.formats.charts import Chart, Series

NUMBERS = st.floats(-1e6, 1e6)


def shapes(chart, name):
    return etree.fromstring(svg.draw(chart, 600, 300)).findall(f".//{{*}}{name}")


@given(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=8))
def test_every_point_is_drawn_inside_the_picture_and_in_order(points):
    xs, ys = zip(*points, strict=True)
    (line,) = shapes(Chart("x", "y", [Series(xs, ys)]), "polyline")
    drawn = [[*map(float, each.split(","))] for each in line.get("points").split()]
    assert all(0 <= x <= 600 and 0 <= y <= 300 for x, y in drawn)
    assert drawn[ys.index(max(ys))][1] == min(y for _, y in drawn)


@given(st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=9))
def test_names_stay_text(name):
    name = f"<b>&{name}"
    chart = Chart(name, name, [Series([1], [1], name)], [(1, "one")])
    assert sum((each.text or "").startswith("<b>&") for each in shapes(chart, "text")) == 3


def test_a_missing_value_is_left_out():
    (line,) = shapes(Chart("", "", [Series([1, 2, 3], [1, math.nan, 2])]), "polyline")
    assert len(line.get("points").split()) == 2
