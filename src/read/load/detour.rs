//! Notices a redirect that ends at a site's sign-in or home page, which would pass for the page that was asked for.

use url::Url;

const SIGN_IN_NAMES: [&str; 9] =
    ["login", "signin", "logon", "sso", "auth", "authorize", "authwall", "passport", "servicelogin"];
const HOME_NAMES: [&str; 4] = ["index", "home", "default", "main"];

/// `asked` is the first address of a read, and `arrived` its last.
pub fn notice(asked: &Url, arrived: &Url) -> Option<String> {
    let place = match () {
        _ if is_sign_in(arrived) && !is_sign_in(asked) => "a sign-in page",
        // A short link or a project's old address may well lead to another site's home page.
        _ if is_home(arrived) && !is_home(asked) && site(asked) == site(arrived) => "the site's home page",
        _ => return None,
    };
    Some(format!("The address redirects to {place}, so this is not the page that was asked for."))
}

fn is_sign_in(url: &Url) -> bool {
    let is_named = |name: &str| SIGN_IN_NAMES.contains(&stem(name).replace(['-', '_'], "").as_str());
    let subdomain = url.domain().and_then(|domain| domain.split('.').next());
    segments(url).next_back().into_iter().chain(subdomain).any(is_named)
        || (url.query().is_some() && segments(url).any(is_named))
}

/// The root, or its index, in any language: `/`, `/index.html`, `/en-us/`.
fn is_home(url: &Url) -> bool {
    let is_language =
        |name: &str| name.split(['-', '_']).all(|part| part.len() == 2 && !part.contains(char::is_numeric));
    let names_page = url.query_pairs().any(|(name, _)| matches!(&*name, "p" | "id" | "page_id" | "title"));
    !names_page && segments(url).all(|name| is_language(name) || HOME_NAMES.contains(&stem(name).as_str()))
}

fn segments(url: &Url) -> impl DoubleEndedIterator<Item = &str> {
    url.path().split('/').filter(|segment| !segment.is_empty())
}

fn stem(name: &str) -> String {
    name.split('.').next().unwrap_or_default().to_ascii_lowercase()
}

fn site(url: &Url) -> Option<&str> {
    url.host_str().map(|host| host.trim_start_matches("www."))
}

#[cfg(test)]
mod tests {
    fn notice(asked: &str, arrived: &str) -> String {
        let asked: url::Url = format!("https://example.com{asked}").parse().unwrap();
        super::notice(&asked, &asked.join(arrived).unwrap()).unwrap_or_default()
    }

    #[test]
    fn a_redirect_to_a_sign_in_or_home_page_is_said() {
        for arrived in ["/login?next=/a", "/users/sign_in", "/auth/realms/x?client=1", "https://sso.example.org/x"] {
            assert!(notice("/reports/7", arrived).contains("sign-in page"), "{arrived}");
        }
        for arrived in ["/", "/index.html", "/en-us/", "https://www.example.com/?from=404"] {
            assert!(notice("/reports/7", arrived).contains("home page"), "{arrived}");
        }
    }

    #[test]
    fn a_page_that_moved_is_no_detour() {
        for (asked, arrived) in [
            ("/", "/en/"),
            ("/login", "/login/"),
            ("/old", "/docs/auth/tokens"),
            ("/old", "/?p=12"),
            ("/x1", "https://example.org/"),
        ] {
            assert_eq!(notice(asked, arrived), "", "{arrived}");
        }
    }
}
