//! PowerPoint presentations.

use super::{markdown, notices, read_parts, relationships, zipped};
use crate::read::{read, typed};
use crate::support::{Mock, Sandbox};

const PRESENTATION: (&str, &str) = (
    "ppt/presentation.xml",
    "<p:presentation><p:sldIdLst><p:sldId id='256' r:id='b'/><p:sldId id='257' r:id='a'/></p:sldIdLst></p:presentation>",
);

fn slide(attributes: &str, shapes: &[String]) -> String {
    format!("<p:sld {attributes}><p:cSld><p:spTree>{}</p:spTree></p:cSld></p:sld>", shapes.concat())
}

fn shape(placeholder: &str, paragraphs: &[(&str, &str)]) -> String {
    let paragraph = |(properties, text): &(&str, &str)| format!("<a:p>{properties}<a:r><a:t>{text}</a:t></a:r></a:p>");
    let body: String = paragraphs.iter().map(paragraph).collect();
    format!("<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr><p:txBody>{body}</p:txBody></p:sp>")
}

fn slide_list() -> String {
    relationships(&[("a", "slide", "slides/slide1.xml"), ("b", "slide", "slides/slide2.xml")])
}

#[test]
fn slides_come_in_their_order_with_notes_comments_tables_and_charts() {
    let numbered = "<a:pPr lvl='1'><a:buAutoNum type='alphaLcPeriod'/></a:pPr>";
    let first = [
        shape("<p:ph idx='1'/>", &[("", "Boil"), (numbered, "Slowly"), (numbered, "Twice")]),
        shape("<p:ph type='title'/>", &[("", "Brewing")]),
        shape("<p:ph type='sldNum'/>", &[("", "1")]),
        format!("<p:grpSp>{}</p:grpSp>", shape("", &[("", "In a group.")])),
    ];
    let cell = |attributes, text| {
        format!("<a:tc {attributes}><a:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></a:txBody></a:tc>")
    };
    let rows = [
        cell("", "Tea") + &cell("", "Heat"),
        cell("rowSpan='2'", "Green") + &cell("", "70"),
        cell("vMerge='1'", "") + &cell("", "80"),
    ];
    let second = [
        format!("<p:graphicFrame><a:tbl><a:tr>{}</a:tr></a:tbl></p:graphicFrame>", rows.join("</a:tr><a:tr>")),
        "<p:graphicFrame><c:chart r:id='chart'/></p:graphicFrame><p:graphicFrame><d:relIds r:dm='art'/></p:graphicFrame>".to_owned(),
        "<p:graphicFrame><p:oleObj/></p:graphicFrame>".to_owned(),
    ];
    let chart = "<c:chartSpace><c:title><a:t>Sales</a:t></c:title><c:ser><c:tx><c:v>Share</c:v></c:tx>\
        <c:cat><c:strRef><c:pt idx='0'><c:v>May</c:v></c:pt></c:strRef></c:cat>\
        <c:val><c:numRef><c:formatCode>0%</c:formatCode><c:pt idx='0'><c:v>0.4</c:v></c:pt></c:numRef></c:val></c:ser></c:chartSpace>";
    let page = read_parts(&[
        PRESENTATION,
        ("ppt/_rels/presentation.xml.rels", &slide_list()),
        ("ppt/commentAuthors.xml", "<list><p:cmAuthor id='0' name='Ann'/></list>"),
        ("ppt/slides/slide2.xml", &slide("", &first)),
        (
            "ppt/slides/_rels/slide2.xml.rels",
            &relationships(&[("n", "notesSlide", "../n.xml"), ("c", "comments", "../c.xml")]),
        ),
        ("ppt/n.xml", &slide("", &[shape("<p:ph type='body'/>", &[("", "Speak up.")])])),
        ("ppt/c.xml", "<list><p:cm authorId='0'><p:text>Too long.</p:text></p:cm></list>"),
        ("ppt/slides/slide1.xml", &slide("show='0'", &second)),
        (
            "ppt/slides/_rels/slide1.xml.rels",
            &relationships(&[("chart", "chart", "chart.xml"), ("art", "diagramData", "art.xml")]),
        ),
        ("ppt/slides/chart.xml", chart),
        ("ppt/slides/art.xml", "<d:model><d:pt><d:t><a:p><a:r><a:t>A step</a:t></a:r></a:p></d:t></d:pt></d:model>"),
    ]);
    let expected = "## Slide 1: Brewing\n\n- Boil\n  a. Slowly\n  b. Twice\n\nIn a group.\n\nSpeaker notes\n: Speak up.\n\n\
        [comment by Ann: Too long.]\n\n## Slide 2 (hidden)\n\n| Tea | Heat |\n|---|---|\n| Green | 70 |\n| Green | 80 |\n\n\
        [chart: Sales]\n\n|  | Share |\n|---|---|\n| May | 40% |\n\n- A step";
    assert_eq!((markdown(&page), notices(&page)), (expected, vec!["Embedded files and objects, not read: 1."]));
}

#[test]
fn a_fragment_leads_to_a_slide() {
    let file = zipped(&[
        PRESENTATION,
        ("ppt/_rels/presentation.xml.rels", &slide_list()),
        ("ppt/slides/slide2.xml", &slide("", &[shape("", &[("", "First.")])])),
        ("ppt/slides/slide1.xml", &slide("", &[shape("", &[("", "Second.")])])),
    ]);
    let site = Mock::new(move |_| typed("application/zip", file.clone()));
    for fragment in ["slide=2", "page=2"] {
        let page = read(&Sandbox::new(), &format!("{}/talk#{fragment}", site.url), &[]).ok();
        assert!(markdown(&page).ends_with("## Slide 2\n\nSecond.") && !markdown(&page).contains("First"), "{page}");
    }
}
