"""Calls, filings and articles know what they are."""

import gzip
import textwrap
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.formats import readers
from annotator.formats.documents import facts
from model_core.errors import UserError
from tests.formats.test_documents import written
from tests.samples import FILES

M, A, O = "management", "analyst", "operator"  # noqa: E741


def documents(path):
    return [table.document for table in readers.tables(str(path))]


def document(path):
    (found,) = documents(path)
    return found


def said(found):
    return [each.text for each in found.sentences]


def turns(found):
    return [
        *{each.turn: (each.speaker, each.role, each.section) for each in found.sentences}.values()
    ]


OPENING, DOE = ("Operator", O, "prepared"), ("Pat Doe", M, "prepared")
CALLING, POE, REPLY = ("Operator", O, "qa"), ("Lee Poe", A, "qa"), ("Pat Doe", M, "qa")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("call_bare_names.txt", [OPENING, DOE, ("Sam Roe", M, "prepared"), CALLING, POE, REPLY]),
        ("call_three_line_names.txt", [OPENING, DOE, POE, REPLY]),
        ("call_roster.pdf", [DOE, CALLING, POE, REPLY]),
        ("call_qa_marks.pdf", [POE, REPLY]),
        ("call.vtt", [DOE]),
    ],
)
def test_speakers_roles_and_sections(name, expected):
    assert turns(document(FILES / name)) == expected


CALL = [
    ("Operator", "", "Welcome to the call. Please go ahead."),
    (
        "Pat Doe",
        "Chief Executive Officer",
        "Revenue rose by a fifth this quarter, as the new plant in the north came on line. "
        "Costs fell too.",
    ),
    ("Operator", "", "Our first question comes from Lee Poe of Birch."),
    ("Lee Poe", "Birch Securities", "Thanks, Pat. Will margins recover next year?"),
    ("Pat Doe", "Chief Executive Officer", "We expect them to widen by the spring."),
]
LAYOUTS = [
    "{name}: {speech}",
    "{NAME}: {speech}",
    "{name}\n{speech}",
    "{name}\n{title}\n{speech}",
    "{NAME}. {speech}",
    "{name} {{BIO 1510234 <GO>}}\n{speech}",
    "{name}{comma}\n{speech}",
    "{name}{dash}\n\n{speech}",
    "{name}{comma}: {speech}",
    "{name} (00:12:31):\n{speech}",
    "[00:12:31] {name}: {speech}",
    "-----\n{name}{comma}    [7]\n-----\n{speech}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("width", [60, 70, 80, 90, 200])
@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n"])
def test_a_call_reads_the_same_in_any_layout(tmp_path, layout, width, gap):
    text = gap.join(
        layout.format(
            name=name,
            NAME=name.upper(),
            title=title,
            comma=title and f", {title}",
            dash=title and f" – {title}",
            speech=textwrap.fill(speech, width),
        )
        for name, title, speech in CALL
    )
    found = document(written(tmp_path / "call.txt", text))
    assert turns(found) == [OPENING, DOE, CALLING, POE, REPLY]
    assert " ".join(said(found)) == " ".join(speech for _, _, speech in CALL)
    assert [each.text[:7] for each in found.sentences if not each.boilerplate] == [
        *("Revenue", "Costs f", "Will ma", "We expe")
    ]


def test_a_summary_names_its_speakers_by_initials_and_keeps_its_figures(tmp_path):
    text = textwrap.dedent("""\
        Corporate Participants
         * Pat Doe
           Acme Corp. - CEO
         * Sam Roe
           Acme Corp. - CFO
         * Sue Ray
           Acme Corp. - IR

        PRESENTATION SUMMARY
        I. 3Q20 Review (P.D.)
        1. Highlights:
        1. 3Q20 EPS = $2.58.
        II. 3Q20 Financials (S.R.)
        1. OpEx $9.8-9.9b.

        Questions and Answers
        Operator: The first question is from Lee Poe.
        Lee Poe: Will margins recover?
        Pat Doe: We expect so.
        """)
    found = document(written(tmp_path / "brief.txt", text)).sentences
    assert [(each.text, each.speaker, each.role) for each in found[:2]] == [
        ("3Q20 EPS = $2.58.", "Pat Doe", M),
        ("OpEx $9.8-9.9b.", None, M),  # two people have those initials
    ]


def test_a_list_of_officers_is_no_call(tmp_path):
    text = (
        "Our officers\n\nPat Doe, Chief Executive Officer\nShe joined us in 2004.\n\n"
        "Sam Roe, Chief Financial Officer\nHe joined us in 2010. He led tax.\n"
    )
    assert document(written(tmp_path / "report.txt", text)).speakers == []


def test_a_call_says_its_ticker_date_and_period_whatever_its_name(tmp_path):
    text = (FILES / "call_bare_names.txt").read_text(encoding="utf-8")
    found = document(written(tmp_path / "DUNE 2020-01-01.txt", text)).facts
    assert found[1:] == ("call", "Acme Corp.", "ACME", "2024-10-24", "Q3 2024")


def test_a_name_gives_a_ticker_only_where_it_is_plain():
    found = [each.facts for each in documents(FILES / "names")]
    assert [each.ticker for each in found] == ["DUNE", "ACME", "ELM", "JUNO", ""]
    assert {each.date for each in found} == {"2024-10-24"}
    assert facts.of_name("nvda-20240128.htm").date == ""  # the end of its period


@pytest.mark.parametrize(
    ("name", "count", "whole"),
    [
        ("call_qa_marks.pdf", 4, "have reached their target, we believe that there is room"),
        ("edgar_submission.txt", 2, "Costs at the “Birch” unit fell again."),
        ("html_saved_as.txt", 3, "We spent more on R&D than last year."),
        ("highlights.html", 4, "Raises full-year guidance"),
        ("br_in_sentence.html", 3, "The weighted average price fell by a tenth this year."),
        ("footnote_marks.pdf", 3, "Free cash flow was $1.64 billion in the year, which"),
        ("abbreviations.txt", 5, "Acme Mfg. & Eng. Co. won the order in May."),
        ("news.rtf", 2, "The company’s shares rose 5%."),
        ("note.eml", 2, "as the company’s margins keep shrinking."),
        ("call.vtt", 2, "this quarter, and we expect margins to widen."),
    ],
)
def test_sentences_are_whole(name, count, whole):
    found = said(document(FILES / name))
    assert len(found) == count
    assert any(whole in each for each in found)


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("news_export.txt", ["2024-01-15", "2024-02-20"]),
        ("calls.zip", ["2024-01-15", "2024-02-15"]),
        ("note.eml", ["2024-01-15"]),
        ("edgar_submission.txt", ["2024-10-24"]),
    ],
)
def test_each_document_is_dated_and_nobody_speaks(name, dates):
    found = documents(FILES / name)
    assert [each.facts.date for each in found] == dates
    assert not any(each.speakers for each in found)


def test_a_filing_has_items_and_its_contents_and_cover_are_none_of_them(tmp_path):
    items = {"1. Business": "We make pumps.", "1A. Risk Factors": "Demand may fall."}
    items["7. Management’s Discussion"] = "Item 1A of this report says more. Sales rose."
    lines = [
        *("FORM 10-K", "For the fiscal year ended June 30, 2024", "Acme Corp"),
        *("(Exact name of registrant)", "Trading Symbol(s)", "Common Stock ACME New York"),
        "Indicate by check mark if it is a shell company.",
        *(f"Item {title} 3" for title in items),
        *(line for title, text in items.items() for line in (f"Item {title}", text)),
        *("SIGNATURES", "Date: August 2, 2024"),
    ]
    found = document(written(tmp_path / "a.htm", "".join(f"<p>{line}</p>" for line in lines)))
    assert found.facts[1:] == ("10-K", "Acme Corp", "ACME", "2024-08-02", "FY 2024")
    assert [(each.section, each.boilerplate) for each in found.sentences] == [
        (None, True),
        *((f"Item {number}", False) for number in ("1", "1A", "7", "7")),
    ]


@given(st.lists(st.text("ab AB1$%.,:?•-", max_size=60), min_size=1, max_size=12))
def test_no_word_is_lost(tmp_path, lines):
    page = "".join(f"<p>{line}</p>" for line in ["Sales rose a lot.", *lines])
    found = document(written(tmp_path / "page.html", page))
    kept = "".join(each.text for each in (*found.sentences, *found.left_out))
    assert kept.count("A") + kept.count("B") == page.count("A") + page.count("B")


def test_slides_captions_and_feeds(tmp_path):
    import pptx

    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Outlook", "Orders rose by a fifth"
    deck.save(tmp_path / "deck.pptx")
    assert said(document(tmp_path / "deck.pptx")) == ["Orders rose by a fifth"]

    cues = "1\n00:00:01,000 --> 00:00:02,000\nPAT DOE: Sales rose\n\n2\n0:03 --> 0:04\na lot.\n"
    found = document(written(tmp_path / "call.srt", cues)).sentences
    assert [(each.speaker, each.text) for each in found] == [("Pat Doe", "Sales rose a lot.")]

    item = (
        "<item><title>Acme Lifts Its Outlook</title><pubDate>Mon, 15 Jan 2024 07:00:00 -0500"
        "</pubDate><description>&lt;p&gt;R&amp;amp;D paid off.&lt;/p&gt;</description></item>"
    )
    feed = written(tmp_path / "news.rss", f"<rss version='2.0'><channel>{item * 2}</channel></rss>")
    first, _ = documents(feed)
    assert said(first) == ["Acme Lifts Its Outlook", "R&D paid off."]
    assert first.facts.date == "2024-01-15T12:00:00+00:00"


def test_packed_files_read_as_they_do_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "calls.zip", "w") as archive:
        archive.write(FILES / "call_roster.pdf", "2024/call.pdf")
        archive.writestr("__MACOSX/2024/._call.pdf", "junk")
        archive.writestr("photo.png", "junk")
    passed_over = []
    (table,) = readers.tables(str(tmp_path / "calls.zip"), passed_over.append)
    assert (table.name, len(passed_over)) == ("calls.zip/2024/call.pdf", 1)
    assert table.document.sentences == document(FILES / "call_roster.pdf").sentences

    (tmp_path / "cut.txt.gz").write_bytes(gzip.compress(b"Sales rose. " * 1000)[:-9])
    with pytest.raises(UserError, match="damaged"):
        documents(tmp_path / "cut.txt.gz")


def test_a_notices_list_is_boilerplate_too(tmp_path):
    lines = "Actual results could differ materially because of:", "competition in our markets;"
    lines += "changes in the law.", "iPhone sales rose."
    found = document(written(tmp_path / "a.htm", "".join(f"<li>{line}" for line in lines)))
    assert [each.boilerplate for each in found.sentences] == [True, True, True, False]


def test_a_company_is_no_speaker_and_nor_is_an_analysts_firm(tmp_path):
    text = (FILES / "call_bare_names.txt").read_text(encoding="utf-8")
    text = text.replace("Acme Corp.", "Acme Pumps, Inc.").replace(
        "Lee Poe.", "Lee Poe of Birch Lane."
    )
    for firm in ("Birch Lane", "Birch Lane, Research Division"):
        found = document(written(tmp_path / "a.txt", text.replace("Poe\n", f"Poe\n{firm}\n")))
        assert (found.facts.ticker, turns(found)[0], turns(found)[-2]) == ("ACME", OPENING, POE)


def test_without_an_operator_the_questions_tell_the_roles(tmp_path):
    text = (
        "Pat Doe: Revenue rose a lot.\nLee Poe: Will margins recover?\nPat Doe: We expect so.\n"
        "Kim Loe: I wanted to hear about costs.\nPat Doe: They fell a lot.\n"
    )
    unsure = "Kim Loe", None, "qa"
    assert turns(document(written(tmp_path / "a.txt", text))) == [DOE, POE, REPLY, unsure, REPLY]


def test_a_summarys_heading_does_not_start_the_questions(tmp_path):
    call = "\n".join(f"{name}: {speech}" for name, _, speech in CALL)
    found = document(written(tmp_path / "a.txt", f"Q&A\nAnalysts asked about margins.\n{call}"))
    assert turns(found)[1:] == [OPENING, DOE, CALLING, POE, REPLY]


def test_a_notes_run_in_headings_are_no_speakers(tmp_path):
    text = "Bottom Line: We like it. It is cheap.\n\nCapital Plan: It grows. It pays.\n\n" * 2
    text += "Fleet Age: It is young. It is cheap.\n\nUnit Costs: They fell. They will rise.\n\n" * 2
    assert document(written(tmp_path / "note.txt", text)).speakers == []


def test_a_rivals_ticker_is_not_the_articles(tmp_path):
    text = "Acme warns\n\nAcme {}cut its forecast, as did Birch Mills (NYSE: BRCH). It fell."
    found = (
        document(written(tmp_path / "a.txt", text.format(own))) for own in ("", "(NYSE: ACME) ")
    )
    assert [each.facts.ticker for each in found] == ["", "ACME"]


@pytest.mark.parametrize(
    ("sentence", "is_boilerplate"),
    [
        ("Actual results may differ materially.", True),
        ("With that, I will turn the call over to Sam.", True),
        ("Results could differ materially from last year's record.", False),
        ("Do not place undue reliance on revenue, which was overstated by $80 million.", False),
        ("I will turn it over to Sam, who will explain why we cut the dividend.", False),
        ("Thanks to pricing, margins rose.", False),
    ],
)
def test_news_in_a_formulas_words_is_no_boilerplate(tmp_path, sentence, is_boilerplate):
    cue = f"WEBVTT\n\n0:01 --> 0:02\nJan van der Berg: {sentence}\n"
    (found,) = document(written(tmp_path / "a.vtt", cue)).sentences
    assert (found.speaker, found.boilerplate) == ("Jan van der Berg", is_boilerplate)


def test_an_items_first_words_may_share_its_line_and_a_page_may_break_them(tmp_path):
    text = (
        "FORM 10-K\n\nITEM 3.  LEGAL PROCEEDINGS.  The Company was sued by a town in June. An\n"
        "adverse ruling could cost the Company as much as\n\n2\n\n$40 million in fines.\n"
    )
    assert said(document(written(tmp_path / "old.txt", text))) == [
        "The Company was sued by a town in June.",
        "An adverse ruling could cost the Company as much as $40 million in fines.",
    ]


def test_captions_without_punctuation_are_taken_cue_by_cue(tmp_path):
    cues = [f"and sales rose by {number} units" for number in range(500)]
    text = "".join(f"0:01 --> 0:02\n{cue}\n\n" for cue in cues)
    assert said(document(written(tmp_path / "auto.srt", text))) == cues
