//! The text says what the page says.

use super::*;
use crate::read::document::Kind;

#[test]
fn a_description_is_under_its_own_term() {
    let locks = "<dl><dt id=share><code>SHARE</code><dd><p>Taken by CREATE INDEX.\
        <dt class=menu id=exclusive>ACCESS EXCLUSIVE<dt>AEL<dd><p>Conflicts with all.<p>Taken by VACUUM FULL.</dl>";
    let expected =
        "`SHARE`\n: Taken by CREATE INDEX.\n\nACCESS EXCLUSIVE\nAEL\n: Conflicts with all.\n\n  Taken by VACUUM FULL.";
    assert_rows(&[
        (locks, expected),
        ("<dl><div><dt>Green<dd>70</div><div><dt>Black<dd>95</div></dl>", "Green\n: 70\n\nBlack\n: 95"),
        ("<details><summary>Is it hot?</summary><p>Yes.</details>", "Is it hot?\n: Yes."),
    ]);

    let document = read(&format!("{}{locks}", prose(3)));
    let term = document.find_anchor("exclusive").unwrap();
    assert_eq!(document.blocks[term].kind, Kind::Term);
    assert_eq!(document.blocks.last().unwrap().parent, Some(term));
}

#[test]
fn raised_lowered_and_struck_text_is_marked() {
    assert_rows(&[
        ("O(2<sup>n</sup>), 101<sub>2</sub>, 10<sup>-3</sup>", "O(2^n), 101_2, 10^-3"),
        ("2<sup>n+1</sup> on the 1<sup>st</sup>", "2^(n+1) on the 1st"),
        ("x<span style='vertical-align: super'>2</span>", "x^2"),
        ("10<span class=sup>6</span>, 101<span class=subscript>2</span>", "10^6, 101_2"),
        ("Tea <span class=sub>by the cup</span>", "Tea by the cup"),
        ("In 1990<sup><a href=#n>3</a></sup>", "In 1990[3]"),
        ("<pre>2<sup>32</sup></pre>", "```\n2^32\n```"),
        ("<del>$20</del> <ins>$15</ins>", "~~$20~~ $15"),
        ("<span style='text-decoration: line-through'>Open</span>", "~~Open~~"),
        ("<span class=old-price>$20</span> $15", "~~$20~~ $15"),
        ("<del><p>One.<p>Two.</p></del>", "~~One.~~\n\n~~Two.~~"),
    ]);
}

#[test]
fn a_formula_is_given_once_as_tex() {
    assert_rows(&[
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", r"$\frac{1}{2}$"),
        ("<math display=block><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></math>", r"$$\sqrt{x^{2}}$$"),
        (r"<span class=MathJax>12</span><script type=math/tex>\frac12</script>", r"$\frac12$"),
        (r"<img src=a.png alt='\alpha^2'>", r"$\alpha^2$"),
        ("<img class=latex src=a.png alt='n+1'>", "$n+1$"),
        (
            "<span class=katex><math><semantics><mi>x</mi><annotation encoding=application/x-tex>x_1</annotation>\
             </semantics></math><span aria-hidden=true>x1</span></span>",
            "$x_1$",
        ),
    ]);
    let drawn = read(&format!("{}<p>So <mjx-container><svg></svg></mjx-container> holds.", prose(2)));
    assert!(drawn.markdown().ends_with("So [formula] holds.") && drawn.notices[0].contains("Formulas"));
}

#[test]
fn code_comes_alone_and_each_program_apart() {
    let two_lines = "```\nlitres = 2\nboil()\n```";
    assert_rows(&[
        ("<p>Call handlers[name](event).", "Call handlers[name](event)."),
        (
            "<pre><code><span style=display:flex><span style=user-select:none>1</span><span>litres = 2\n</span></span>\
             <span style=display:flex><span style=user-select:none>2</span><span>boil()\n</span></span></code></pre>",
            two_lines,
        ),
        ("<pre><span class=ln>1</span>litres = 2\n<span class=ln>2</span>boil()</pre>", two_lines),
        ("<pre><span>1</span>litres = 2\n<span>2</span>boil()</pre>", two_lines),
        ("<table><tr><td><pre>1\n2</pre><td><pre>litres = 2\nboil()</pre></table>", two_lines),
        ("<pre><span>1</span> green\n<span>2</span> black</pre>", "```\n1 green\n2 black\n```"),
        (
            "<pre><code class=language-mjs>import 'tea';</code><code class=language-cjs>require('tea');</code>\
             <button>copy</button></pre>",
            "```mjs\nimport 'tea';\n```\n\n```cjs\nrequire('tea');\n```",
        ),
        (
            "<pre><span class='line diff remove'>litres = 1</span>\n<span class='line diff add'>litres = 2</span></pre>",
            "```\n- litres = 1\n+ litres = 2\n```",
        ),
        ("<p># Not a heading", "\\# Not a heading"),
    ]);
}

#[test]
fn hidden_text_is_left_out_or_marked() {
    assert_rows(&[
        ("<p>Seen.<div hidden>Unseen.</div><p style='display: none'>Unseen.", "Seen."),
        ("<p>Se\u{200b}en.\u{e0041}", "Seen."),
    ]);
    let document = read(&format!("<p>Closed today.</p><div style=display:none>{}</div>", prose(3)));
    assert!(document.markdown().starts_with("Closed today.\n\n> [hidden on the page]\n>\n> Paragraph 0"));
    assert!(document.notices[0].contains("hidden"));
}

#[test]
fn text_stands_under_the_heading_that_it_belongs_to() {
    assert_rows(&[
        ("<div class=note><h3>Note</h3><p>It is hot.</div><p>Pour it.", "> ### Note\n>\n> It is hot.\n\nPour it."),
        ("<section><span>Since 1.5</span><h4>fn pour()</h4></section>", "#### fn pour()\n\nSince 1.5"),
        ("<h2>Pots <button>Copy the path of this</button></h2>", "## Pots"),
    ]);
    let document = read(&format!("{}<p>Unclosed.<a name=pots></a><h2>Pots</h2>{0}", prose(3)));
    assert_eq!(document.blocks[document.find_anchor("pots").unwrap()].text.as_str(), "Pots");
}

#[test]
fn a_picture_that_stands_for_a_word_is_named() {
    assert_rows(&[
        ("<p>To change it, click the <img alt=Settings> icon.", "To change it, click the [Settings] icon."),
        ("<p>Taste: <span role=img aria-label='2 of 5'><i class=star></i></span>", "Taste: [2 of 5]"),
        ("<p>I <img alt=👎> it", "I 👎 it"),
        ("<p>The leaves are picked <img alt=leaf.png> in early spring.", "The leaves are picked in early spring."),
        (
            "<ul><li><i class='fa fa-check'></i>Pot<li><i class='bi bi-x'></i><code>lid</code></ul>",
            "- ✓ Pot\n- ✗ `lid`",
        ),
        ("<ul><li><img alt=Included>Pot<li><img alt='Not included'>Lid</ul>", "- ✓ Pot\n- ✗ Lid"),
        ("<ul><li><i class=icon-check></i>Pot<li><i class='icon-check space-x-2'></i>Lid</ul>", "- Pot\n- Lid"),
    ]);
}

#[test]
fn a_tabs_content_is_under_its_label() {
    let both = "Linux\n: Use apt.\n\nWindows\n: Use winget.";
    let tabs = "<div role=tablist><button role=tab id=l>Linux</button><button role=tab id=w>Windows</button></div>";
    assert_rows(&[
        (&format!("{tabs}<div role=tabpanel>Use apt.</div><div role=tabpanel hidden>Use winget.</div>"), both),
        (&format!("{tabs}<div role=tabpanel aria-labelledby=w>Use winget.</div>"), "Windows\n: Use winget."),
        (&format!("{tabs}<div role=tabpanel>Use winget.</div>"), "Use winget."),
        (
            "<div class=tabbed-labels><label>Linux</label><label>Windows</label></div>\
             <div><div class=tabbed-block>Use apt.</div><div class=tabbed-block>Use winget.</div></div>",
            both,
        ),
        (
            "<label class=sd-tab-label>Linux</label><div class=sd-tab-content>Use apt.</div>\
             <label class=sd-tab-label>Windows</label><div class=sd-tab-content>Use winget.</div>",
            both,
        ),
    ]);
}

#[test]
fn an_item_has_the_numeral_that_the_page_shows() {
    assert_rows(&[
        ("<ol type=a><li>Boil<li>Pour</ol>", "a. Boil\nb. Pour"),
        ("<ol type=A start=26><li>Boil<li>Pour</ol>", "Z. Boil\nAA. Pour"),
        ("<ol style='list-style-type: lower-roman' start=48><li>Boil<li>Pour</ol>", "xlviii. Boil\nxlix. Pour"),
        ("<ol type=I start=0><li>Boil<li>Pour</ol>", "0. Boil\nI. Pour"),
    ]);
}

#[test]
fn a_quotation_keeps_its_source_and_an_article_its_correction() {
    assert_rows(&[
        ("<blockquote><p>It is bitter.<footer>A rival</footer></blockquote>", "> It is bitter.\n>\n> A rival"),
        ("<footer class=correction>Correction: it is 70 degrees.</footer>", "Correction: it is 70 degrees."),
    ]);
}

#[test]
fn the_parts_of_a_number_are_given_once_and_stay_apart() {
    assert_rows(&[
        ("<p>Take 1<span class=sr-only>+</span><span>1</span><span class=sr-only>/</span>2 cups.", "Take 1+1/2 cups."),
        ("<p>It is <span aria-hidden=true>$1999</span><span class=sr-only>$19.99</span> a tin.", "It is $19.99 a tin."),
        ("<p><span>$24</span><span class=sr-only>.</span><span class=cents>50</span>", "$24.50"),
        ("<p><span>$24</span><span class=cents>50</span>", "$24 50"),
        ("<p>In <span>20</span><span>24</span>", "In 2024"),
        ("<p>Go on <i aria-hidden=true>arrow_forward</i>", "Go on"),
    ]);
}

#[test]
fn what_a_click_would_reveal_is_content() {
    let faq = "Is it sweet?\n: No, never.";
    assert_rows(&[
        ("<button>Is it sweet?</button><div>No, never.</div>", faq),
        ("<div><button>Is it sweet?</button></div><div style=display:none><p>No, never.</div>", faq),
        ("<div><button>Shipping</button><div>Free.</div></div>", "Shipping\n: Free."),
        ("<h3><button aria-controls=a>Sweet</button></h3><div id=a hidden>No.</div>", "### Sweet\n\nNo."),
        ("<div><button>Copy</button><pre>brew</pre></div>", "```\nbrew\n```"),
    ]);
}

#[test]
fn markup_is_read_as_a_browser_shows_it() {
    assert_rows(&[
        ("<x-card><template shadowrootmode=open><p>Hot <slot>drink</slot>.</template>tea</x-card>", "Hot tea."),
        (
            "<pre>npm i <a class=__cf_email__ href=/cdn-cgi/l/email-protection data-cfemail=016a6475756d6441352f332f31>\
             [email protected]</a></pre>",
            "```\nnpm i kettle@4.2.0\n```",
        ),
        (
            "<div class=code-block data-lang=python><div>if hot:</div><div>    pour()</div></div>",
            "```python\nif hot:\n    pour()\n```",
        ),
        ("<div class=code-block>a = 1\nb = 2</div>", "```\na = 1\nb = 2\n```"),
    ]);
}

#[test]
fn a_picture_or_a_frame_leaves_its_label_and_address() {
    assert_rows(&[
        ("<img alt='Sales by year' src=/chart.png>", "![Sales by year](https://example.org/chart.png)"),
        ("<svg><text>CREATE</text><text>TRIGGER</text></svg>", "[Drawing: CREATE · TRIGGER]"),
        ("<iframe title=Report src=/a.html></iframe>", "Embedded, Report: https://example.org/a.html"),
        ("<object data=/a.pdf></object>", "Embedded: https://example.org/a.pdf"),
        ("<img alt=Ann width=48 src=/ann.png><iframe src=/count width=1 height=1></iframe><svg><path/></svg>", ""),
    ]);
    assert!(read("<h1>Report</h1><embed src=a.pdf>").markdown().ends_with("https://example.org/docs/a.pdf"));
}
