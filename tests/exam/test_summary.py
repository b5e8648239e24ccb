import datetime
import io
import json
import re
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import PIL.Image
import pytest

from sonocue.exam.clip import Clip
from sonocue.exam.record import Outcome, Record, Result, Stage
from sonocue.exam.summary import Summary

CLIP = Clip(tuple(np.random.default_rng(0).integers(0, 256, (3, 40, 30), np.uint8)), (30, 40), 1)
RESULTS = (
    Result("left", "a", "First", Outcome.REACHED, 4.26, 1, CLIP),
    Result("left", "b", "Second", Outcome.SKIPPED),
    Result("right", "a", "First", Outcome.NOT_OBTAINED, 80.0, 2),
)


def summary(results=RESULTS, simulated=False):
    exam = Record("id", datetime.date(2027, 1, 7), Stage.SUMMARY, results)
    return Summary(exam, {CLIP: "7K2M-9QXD"}.get, simulated, False)


def test_the_zip_holds_the_chosen_frame_exactly_under_the_name_that_the_json_gives():
    with ZipFile(io.BytesIO(summary().zipped())) as archive:
        fields = json.loads(archive.read("summary.json"))
        first, *others = fields["results"]
        assert archive.namelist() == ["summary.json", "summary.html", first["picture"]]
        np.testing.assert_array_equal(PIL.Image.open(archive.open(first["picture"])), CLIP.image)
    assert (fields["format"], fields["date"]) == (1, "2027-01-07")
    assert (first["time_s"], first["size_mm"], first["code"]) == (4.3, [30, 40], "7K2M-9QXD")
    assert [result["outcome"] for result in others] == ["skipped", "not_obtained"]


@pytest.mark.parametrize("simulated", [False, True])
def test_the_page_says_what_was_reached_and_claims_no_more(simulated):
    text = re.sub(r"<style>.*</style>|<[^>]*>", "", summary(simulated=simulated).page(), flags=re.S)
    for words in (
        "2027-01-07",
        "For research and training",
        "View reached, 4.3 s, 1 try",
        "30 mm wide, 40 mm deep",
        "Saved as 7K2M-9QXD",
        "Skipped",
        "Not obtained, 80.0 s, 2 tries",
    ):
        assert words in text
    assert not re.search("complete|normal", text, re.I)
    assert ("Simulated patient" in text) == simulated


def test_a_bundles_names_stay_text_on_the_page_and_in_file_names():
    odd = replace(RESULTS[0], side="../<b>左", view="/a\r\n", title='"><i>Title')
    made = summary((odd, replace(odd, side="../<b>右")))
    assert not re.search("<[bi]>", made.page())
    assert ZipFile(io.BytesIO(made.zipped())).namelist()[2:] == ["01-b-a.png", "02-b-a.png"]
