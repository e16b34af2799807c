//! Each post is under its own author.

use super::*;
use crate::read::document::Kind;

const QUESTION: &str = "Why does my green tea always turn out bitter, whichever leaves I buy for it?";
const ANSWER: &str = "Use cooler water, at about eighty degrees, and steep it for two minutes at most.";
const THANKS: &str = "Thanks, that helped a great deal, and now even my neighbours come round for a cup.";

#[test]
fn declared_posts_have_their_author_date_votes_and_mark() {
    let post = |name, day, votes, text| {
        format!(
            "<div itemprop=upvoteCount>{votes}</div><div itemprop=text><p>{text}</div><a href=#>Share</a>\
             <time itemprop=dateCreated datetime=2024-03-{day}T10:00:00>long ago</time>\
             <div itemprop=author itemscope itemtype=https://schema.org/Person><span itemprop=name>{name}</span> 9k</div>"
        )
    };
    let page = format!(
        "<div itemscope itemtype=https://schema.org/QAPage><div itemscope itemtype=https://schema.org/Question>\
         <h1>Bitter tea</h1><div>{}</div>\
         <div id=a1 itemprop=acceptedAnswer itemscope itemtype=https://schema.org/Answer>{}</div>\
         <div itemprop=suggestedAnswer itemscope itemtype=https://schema.org/Answer>{}</div>",
        post("ann", 14, 3, "Why?"),
        post("bob", 15, 12, ANSWER),
        post("cy", 16, -2, THANKS),
    );
    let document = read(&page);
    let expected = format!(
        "# Bitter tea\n\n## ann · 2024-03-14 · 3 votes\n\nWhy?\n\n\
         ## bob · 2024-03-15 · 12 votes · accepted answer\n\n{ANSWER}\n\n## cy · 2024-03-16 · -2 votes\n\n{THANKS}"
    );
    assert_eq!(document.markdown(), expected);
    assert_eq!(document.blocks[document.find_anchor("a1").unwrap()].kind, Kind::Post { level: 2 });
    assert_eq!(document.author.unwrap(), "ann");
    assert_eq!(document.published_at.unwrap(), "2024-03-14T10:00:00");
}

#[test]
fn undeclared_posts_are_known_by_repeating() {
    let post = |name, day, text| {
        format!(
            "<tr class=row><td><a href=/member/{name}>{name}</a><div>Joined: 1 Jan 2010</div><div>Posts: 7</div>\
             <td><div>{day} March 2024</div><div class=words>{text}</div><a href=#>Reply</a>"
        )
    };
    let posts = [post("ann", 14, QUESTION), post("bob", 15, ANSWER), post("ann", 16, THANKS)].concat();
    let document = read_at("https://example.org/forum/7", &format!("<h1>Bitter tea</h1><table>{posts}</table>"));
    let expected = format!(
        "# Bitter tea\n\n## ann · 2024-03-14\n\n{QUESTION}\n\n## bob · 2024-03-15\n\n{ANSWER}\n\n## ann · 2024-03-16\n\n{THANKS}"
    );
    assert_eq!(document.markdown(), expected);
    assert_eq!(document.title, "Bitter tea");
}

#[test]
fn a_reply_is_nested_in_the_post_that_it_answers() {
    let post = |name, text, replies: &str| {
        format!(
            "<div class=comment><p><a class=author href=/u/{name}>{name}</a> <span class=score>5 points</span></p>\
             <div class=md><p>{text}</div><div class=child>{replies}</div></div>"
        )
    };
    let posts = post("ann", QUESTION, &post("bob", ANSWER, "")) + &post("cy", THANKS, "");
    let document = read_at("https://example.org/r/tea/comments/7", &format!("<h1>Tea</h1>{posts}"));
    let expected = format!(
        "# Tea\n\n## ann · 5 votes\n\n{QUESTION}\n\n### bob · 5 votes\n\n{ANSWER}\n\n## cy · 5 votes\n\n{THANKS}"
    );
    assert_eq!(document.markdown(), expected);
}

#[test]
fn an_author_and_a_score_may_be_attributes() {
    let post = |name, score| format!("<x-comment author={name} score={score}>{}</x-comment>", prose(1));
    let page = format!("<h1>Which pot?</h1>{}{}", post("ann", 12), post("bob", 3));
    let text = text_of(&read_at("https://example.org/comments/1", &page));
    assert!(text.contains("## ann · 12 votes\n\nParagraph 0") && text.contains("## bob · 3 votes\n\n"), "{text}");
}

#[test]
fn voices_that_cannot_be_told_apart_get_a_notice() {
    let page = format!("<a href=/u/ann>ann</a>{0}<a href=/u/bob>bob</a>{0}", prose(3));
    assert!(read_at("https://example.org/forum/1", &page).notices[0].contains("could not be told apart"));
}
