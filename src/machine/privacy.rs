//! Takes the user's name and home folder out of text that they will publish.

/// Drivers' messages and compilers' logs may hold paths, and so the user's name.
pub fn without_user(text: &str) -> String {
    let home = dirs::home_dir().unwrap_or_default();
    let user = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|it| std::env::var(it).ok());
    without(text, &home.to_string_lossy(), &user.unwrap_or_default())
}

fn without(text: &str, home: &str, user: &str) -> String {
    let home = home.trim_end_matches(['/', '\\']);
    let text = replace_whole(text, home, "~", |_, _| true);
    let text = replace_whole(&text, &home.replace('\\', "/"), "~", |_, _| true);
    // A name counts only within a path: a user called `intel` must not hide their GPU's maker.
    replace_whole(&text, user, "USER", |before, after| {
        let is_separator = |it| it == '/' || it == '\\';
        before.rsplit(char::is_whitespace).next().is_some_and(|word| word.contains(is_separator))
            || after.starts_with(is_separator)
    })
}

/// Replaces `old` where it is not part of a longer word, and `is_wanted` accepts the text on each
/// side of it.
fn replace_whole(text: &str, old: &str, new: &str, is_wanted: fn(&str, &str) -> bool) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(old).filter(|_| !old.is_empty()) {
        let (before, after) = (&text[..at], &text[at + old.len()..]);
        if !before.ends_with(char::is_alphanumeric)
            && !after.starts_with(char::is_alphanumeric)
            && is_wanted(before, after)
        {
            result.extend([&text[done..at], new]);
            done = at + old.len();
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::without;

    #[test]
    fn paths_lose_the_name_and_other_words_keep_it() {
        let text = "/home/amd/a.icd, /tmp/pocl-amd/x and /home/amdgpu: amd64, the amd GPU";
        let expected = "~/a.icd, /tmp/pocl-USER/x and /home/amdgpu: amd64, the amd GPU";
        assert_eq!(without(text, "/home/amd/", "amd"), expected);
        let text = r"C:\Users\Zoë B\k.cl, C:/Users/Zoë B/k.cl, D:\Zoë B";
        assert_eq!(without(text, r"C:\Users\Zoë B", "Zoë B"), r"~\k.cl, ~/k.cl, D:\USER");
        assert_eq!(without("/usr/lib", "/", ""), "/usr/lib");
    }
}
