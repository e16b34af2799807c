use super::*;
use crate::read::document::{Builder, Kind};
use crate::read::fragment;
use crate::read::snapshot::Snapshot;
use crate::read::snapshot::tests::{of_markdown, random_page};

fn filler(count: usize) -> String {
    (0..count).map(|number| format!("Paragraph {number} says little, and says it at some length.\n\n")).collect()
}

fn whole(snapshot: &Snapshot) -> Haystack<'_> {
    Haystack { snapshot, offset: 0, target: None }
}

fn best(page: &Snapshot, query: &str, budget: usize) -> String {
    of_page(whole(page), query, budget, 0).0.text
}

fn of_all(pages: &[Snapshot], query: &str, budget: usize) -> Vec<String> {
    let haystacks: Vec<_> = pages.iter().map(whole).collect();
    of_results(&haystacks, &[Question { query, pages: (0..pages.len()).collect() }], budget)
        .0
        .into_iter()
        .map(|passages| passages.text)
        .collect()
}

/// Each term with its paragraphs.
fn glossary(entries: &[(&str, Vec<String>)]) -> Snapshot {
    let mut builder = Builder::default();
    builder.heading(1, "Manual");
    for (term, paragraphs) in entries {
        builder.anchor(term.split('(').next().unwrap());
        let open = builder.open(Kind::Term, *term);
        paragraphs.iter().for_each(|text| builder.paragraph(text.as_str()));
        builder.close(open);
    }
    Snapshot::new(builder.finish())
}

fn paragraphs(count: usize, text: &str) -> Vec<String> {
    (0..count).map(|number| format!("{text} That is point {number} of several.")).collect()
}

#[test]
fn passages_come_in_page_order_under_their_headings_with_offsets_and_anchors() {
    let text =
        format!("# Guide\n\n{0}## Limits\n\nIt retries twice.\n\n## Other\n\n{0}## 安装\n\n请设置代理。", filler(9));
    let page = of_markdown(&text);
    let offset = |heading| page.markdown().split(heading).next().unwrap().chars().count();
    let expected = format!(
        "# Guide\n\n[… offset={} #limits]\n\n## Limits\n\nIt retries twice.\n\n[… offset={} #安装]\n\n## 安装\n\n请设置代理。",
        offset("## Limits"),
        offset("## 安装"),
    );
    assert_eq!(best(&page, "代理 retry", 200), expected);
    assert!(!of_page(whole(&page), "zebra", 200, 0).1.has_match);
}

#[test]
fn a_description_comes_under_its_own_term() {
    let mut exclusive = paragraphs(9, "It conflicts with every mode.");
    exclusive.push("Taken by VACUUM FULL.".to_owned());
    let page = glossary(&[("SHARE", paragraphs(9, "It guards a table.")), ("EXCLUSIVE", exclusive)]);
    let found = best(&page, "which lock does vacuum full take", 300);
    assert!(found.contains("EXCLUSIVE\n") && found.ends_with("Taken by VACUUM FULL."), "{found}");
    assert!(!found.contains("SHARE"), "{found}");
}

#[test]
fn a_row_of_a_table_without_a_header_comes_with_the_first() {
    let others: String = (0..40).map(|number| format!("| Feature {number} | Present |\n")).collect();
    let page = of_markdown(&format!("|  |  |\n|---|---|\n| Model | Kettle K2 |\n{others}| Weight | 900 g |"));
    let found = best(&page, "weight", 600);
    assert!(found.contains("| Model | Kettle K2 |") && found.ends_with("| Weight | 900 g |"), "{found}");
    assert!(!found.contains("Feature 20"), "{found}");
}

#[test]
fn a_named_entry_comes_first_and_whole() {
    let page = glossary(&[
        ("pot.fill(water)", paragraphs(20, "Call it before pot.brew, since pot.brew needs water.")),
        ("pot.brew(leaves, timeout=None)", paragraphs(12, "Nothing here repeats the name.")),
    ]);
    for query in ["pot.brew", "pot.brew()", "`Pot.brew`", "brew", "what does pot.brew return?"] {
        let found = best(&page, query, 2000);
        let first_run = found.split(MARK_START).nth(1).expect(query);
        assert!(first_run.contains("#pot.brew]\n\npot.brew(leaves"), "{query}: {found}");
        assert_eq!(first_run.matches("Nothing here").count(), 12, "{query}: {found}");
    }
    let cut = of_page(whole(&page), "pot.brew", 400, 0).0;
    assert!(cut.text.contains("point 0 ") && cut.notices[0].contains("does not fit"));
}

#[test]
fn a_version_gets_its_own_release() {
    let release =
        |version| format!("## Version {version} (2024)\n\n### Fixes\n\nFixed in {version}, unlike 1.8.0.\n\n");
    let versions = ["1.80.1", "1.80.0", "11.8.0", "1.8.0"];
    let page = of_markdown(&format!("# Changes\n\n{}{}", versions.map(release).concat(), filler(20)));
    for (query, version) in [("\"Version 1.80.0\"", "1.80.0"), ("what changed in v1.80.1", "1.80.1")] {
        let found = best(&page, query, 150);
        assert!(found.contains(&format!("Fixed in {version}")) && found.matches("Fixed").count() == 1, "{found}");
    }
}

#[test]
fn a_range_of_versions_gets_a_share_for_each() {
    let release = |version| format!("## Version {version}\n\nFixed in {version}.\n\n{}", filler(30));
    let page =
        of_markdown(&["1.94.0", "1.93.1", "1.93.0", "1.92.0", "1.9.0", "1.90.0", "1.89.0"].map(release).concat());
    for query in ["what changed between 1.90 and 1.93", "1.90..1.93", "from v1.90 to v1.93", "1.90到1.93"] {
        let found = best(&page, query, 2000);
        let versions: Vec<_> = found.lines().filter_map(|line| line.strip_prefix("Fixed in ")).collect();
        assert_eq!(versions, ["1.93.1.", "1.93.0.", "1.92.0.", "1.90.0."], "{query}");
    }
}

#[test]
fn the_subject_of_the_whole_page_names_no_part_of_it() {
    let section = |title| format!("## {title}\n\n{}", filler(12));
    let page = of_markdown(&format!(
        "# New in Kettle 3.11\n\n{}",
        ["Porting to Kettle 3.11", "Removed", "Added"].map(section).concat()
    ));
    let found = best(&page, "removed in Kettle 3.11", 800);
    assert!(found.contains("## Removed") && found.contains("Paragraph 11") && !found.contains("Porting"), "{found}");
}

#[test]
fn weak_passages_come_only_with_a_larger_budget() {
    let weak =
        |number| format!("## Part {number}\n\nA pot stands on shelf {number}.\n\n## Other {number}\n\n{}", filler(5));
    let page = of_markdown(&format!("{}## Heat\n\nOolong needs a hot pot.", (0..200).map(weak).collect::<String>()));
    let usual = best(&page, "hot pot for oolong", 8000);
    assert!(usual.contains("Oolong needs") && !usual.contains("shelf"), "{usual}");
    assert!(best(&page, "hot pot for oolong", 50_000).contains("shelf"));
}

#[test]
fn a_demoted_passage_ranks_lower() {
    let mut builder = Builder::default();
    for title in ["Teaser", "Article"] {
        builder.heading(2, title);
        builder.paragraph("Oolong is rolled by hand, and dried in the sun.");
    }
    let mut document = builder.finish();
    document.blocks[1].is_demoted = true;
    assert!(summary(&Snapshot::new(document), "oolong", 100).unwrap().starts_with("Article\nOolong"));
}

#[test]
fn signs_match_as_they_are_written() {
    let entries = ["$?", "$!", "->", "->>", "-f, --force", "--force-with-lease", "${word:-other}", "${word:+other}"];
    let page = glossary(&entries.map(|term| (term, paragraphs(2, "It does what it does."))));
    let asked = [("what is $?", 0), ("->>", 3), ("->", 2), ("--force", 4), ("-f", 4), ("${name:-fallback}", 6)];
    for (query, entry) in asked {
        let found = best(&page, query, 200);
        assert!(found.contains(&format!("\n{}\n: It does", entries[entry])), "{query}: {found}");
    }
}

#[test]
fn a_row_keeps_its_header_and_a_line_of_code_its_fences() {
    let rows: String = (100..300).map(|number| format!("| item{number} | {number} |\n")).collect();
    let found = best(&of_markdown(&format!("| Name | Size |\n|---|---|\n{rows}")), "item220", 120);
    assert!(found.starts_with("| Name | Size |\n|---|---|\n| [… offset="), "{found}");
    assert!(found.contains("|\n| item220 | 220 |"), "{found}");
    let found = best(&of_markdown(&format!("```sh\n{rows}```\n\nAfter.")), "item220", 200);
    assert!(found.contains("]\n\n```sh\n") && found.contains("item220") && found.contains("|\n```"), "{found}");
}

#[test]
fn only_an_index_keeps_the_targets_of_its_links() {
    let list: String = (0..50).map(|number| format!("- [Chapter{number}](/{number})\n")).collect();
    assert!(best(&of_markdown(&list), "chapter20", 200).contains("[Chapter20](http://example.org/20)"));
    let prose = format!("{}See [the kettle](/kettle) for more.", filler(20));
    assert!(best(&of_markdown(&prose), "kettle", 200).contains("See the kettle for more."));
}

#[test]
fn pages_share_a_budget_by_merit_and_say_nothing_twice() {
    let shared = "Oolong is steeped for three minutes in a small pot.\n\n";
    let rich = paragraphs(8, "Oolong is steeped again and again.").join("\n\n");
    let pages = [
        format!("{}{shared}", filler(30)),
        format!("{}{shared}Oolong is steeped for four minutes in a small pot.\n\n{rich}", filler(30)),
        filler(30),
    ];
    let found = of_all(&pages.map(|text| of_markdown(&text)), "how is oolong steeped", 1000);
    assert_eq!(found.concat().matches("three minutes").count(), 1, "{found:?}");
    assert!(found[1].contains("four minutes") && found[1].matches("again and again").count() == 8, "{found:?}");
    assert_eq!(found[2], "");
}

#[test]
fn pages_with_no_word_of_the_query_give_their_starts() {
    let pages = ["One", "Two"].map(|name| of_markdown(&format!("{name}.\n\n{}", filler(30).replace("says", name))));
    let found = of_all(&pages, "zebra", 400);
    assert!(found[0].starts_with("One.\n\nParagraph 0") && found[1].starts_with("Two.\n\nParagraph 0"), "{found:?}");
}

#[test]
fn no_page_overruns_its_budget_and_each_mark_leads_into_the_page() {
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..200 {
        let pages = [random_page(&mut random), random_page(&mut random)];
        let budget = random.usize(1..600);
        let query = random.choice(["tea 绿茶", "pots", "tea", "zebra"]).unwrap();
        assert!(of_all(&pages, query, budget).concat().chars().count() <= budget);

        let page = &pages[0];
        let hits = find(whole(page), "other words", budget);
        assert!(hits.text.chars().count() <= budget && (hits.shown == hits.count) == hits.next_offset.is_none());
        let haystack = Haystack { offset: random.usize(..page.total_chars), ..whole(page) };
        let (found, _) = of_page(haystack, query, budget, budget / 10);
        assert!(found.text.chars().count() <= budget, "{}", page.markdown());
        for mark in found.text.split(MARK_START).skip(1).map(|rest| rest.split(']').next().unwrap()) {
            let (offset, anchor) = mark.split_once(" #").map_or((mark, None), |(offset, name)| (offset, Some(name)));
            let offset: usize = offset.parse().unwrap();
            assert!(offset < page.total_chars);
            assert!(
                anchor.is_none_or(|name| fragment::find(page, name).is_some_and(|target| target.offset <= offset)),
                "{mark}: {}",
                page.markdown()
            );
        }
    }
}

#[test]
fn a_line_that_announces_code_never_comes_without_it() {
    let code = "pour(water);\n".repeat(12);
    let page =
        of_markdown(&format!("{}\n\nOolong likes heat.\n\n## Use\n\nTo brew oolong:\n\n```\n{code}```", filler(30)));
    for budget in (150..600).step_by(10) {
        let found = best(&page, "oolong", budget);
        assert_eq!(found.contains("To brew oolong:"), found.contains("pour(water)"), "{budget}: {found}");
    }
}

#[test]
fn the_last_words_of_a_cut_paragraph_are_never_a_passage_alone() {
    let long = format!("It takes {}until the index is built.", "a while and then some more, ".repeat(7));
    let page = of_markdown(&format!("# Guide\n\n{0}{long}\n\n{0}", filler(9)));
    for budget in (300..600).step_by(10) {
        let text = best(&page, "index built", budget);
        let passage = text.lines().find(|line| line.contains("built")).unwrap();
        assert!(passage.len() > budget / 8, "{budget}: {text}");
    }
}
