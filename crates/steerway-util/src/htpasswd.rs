//! htpasswd files, and how their hashes reach the agent.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The HTTP filter, and so the ECDS resource, of basic authentication.
pub const FILTER: &str = "steerway.basic_auth";
/// The metadata of Envoy's call to the agent: the id of the file, and the header that is to carry the user's name.
pub const ID_HEADER: &str = "steerway-htpasswd";
pub const USER_HEADER: &str = "steerway-user-header";
/// By this header of its xDS stream, an agent tells the server that it checks passwords.
pub const AGENT_HEADER: &str = "steerway-checks-passwords";

/// Each step doubles the work, and 14 takes about a second.
const BCRYPT_COSTS: RangeInclusive<u32> = 4..=14;
const FOR_AGENT: &str = "#for the agent ";

/// The hash of each user.
#[derive(Default)]
pub struct Htpasswd(BTreeMap<String, String>);

impl std::fmt::Debug for Htpasswd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Htpasswd").finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum HashKind {
    Sha,
    /// MD5-crypt, with the prefix `$apr1$` or `$1$`.
    Md5,
    Bcrypt,
}

/// It never quotes the file, where a line may be a password.
#[derive(Debug)]
pub struct HtpasswdError {
    /// Follows the file's name.
    pub problem: String,
    pub fix: &'static str,
}

impl HashKind {
    pub fn of(hash: &str) -> Result<Self, &'static str> {
        let is_crypt64 = |text: &str, length| {
            text.len() == length
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./".contains(&byte))
        };
        let is_sha = |text: &str| {
            text.len() == 28
                && text.ends_with('=')
                && text.bytes().take(27).all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
        };
        match hash.split('$').collect::<Vec<_>>()[..] {
            [only] if only.strip_prefix("{SHA}").is_some_and(is_sha) => Ok(Self::Sha),
            ["", "apr1" | "1", salt, digest] if salt.len() <= 8 && is_crypt64(digest, 22) => Ok(Self::Md5),
            ["", "2a" | "2b" | "2y", cost, rest] if cost.len() == 2 && is_crypt64(rest, 53) => {
                if cost.parse().is_ok_and(|cost| BCRYPT_COSTS.contains(&cost)) {
                    Ok(Self::Bcrypt)
                } else {
                    Err("a bcrypt cost that is not from 4 to 14")
                }
            }
            _ => Err("no whole hash of bcrypt, apr1 or SHA"),
        }
    }
}

impl Htpasswd {
    pub fn parse(text: &str) -> Result<Self, HtpasswdError> {
        const FIX: &str = "set the user's password with `htpasswd -B FILE USER`";
        let mut users = BTreeMap::new();
        let lines = text
            .lines()
            // Files that were joined may each have had a byte order mark.
            .map(|line| line.trim_start_matches('\u{feff}').trim())
            .enumerate()
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        for (index, line) in lines {
            let error =
                |what: &str, fix| HtpasswdError { problem: format!("has {what} on line {}", index + 1), fix };
            // A third field is a comment.
            let mut fields = line.split(':');
            let (Some(user), Some(hash)) = (fields.next(), fields.next()) else {
                return Err(error("no `user:hash`", FIX));
            };
            if user.is_empty() || user.contains(char::is_control) {
                return Err(error("no valid user name", FIX));
            }
            HashKind::of(hash).map_err(|what| error(what, FIX))?;
            if users.insert(user.to_owned(), hash.to_owned()).is_some_and(|earlier| earlier != hash) {
                return Err(error("a second password for a user", "keep one line for each user"));
            }
        }
        if users.is_empty() {
            return Err(HtpasswdError { problem: "has no user".into(), fix: FIX });
        }
        Ok(Self(users))
    }

    pub fn hash_of(&self, user: &str) -> Option<&str> {
        self.0.get(user).map(String::as_str)
    }

    pub fn any_hash(&self) -> Option<&str> {
        self.0.values().next().map(String::as_str)
    }

    /// Whether Envoy's own filter can check all passwords.
    pub fn is_all_sha(&self) -> bool {
        self.0.values().all(|hash| HashKind::of(hash) == Ok(HashKind::Sha))
    }

    pub fn to_text(&self) -> String {
        self.0.iter().map(|(user, hash)| format!("{user}:{hash}\n")).collect()
    }
}

/// A file and its id, as comments that Envoy's own filter skips.
pub fn for_agent(id: &str, file: &str) -> String {
    format!("{FOR_AGENT}{id}\n") + &file.lines().map(|line| format!("#{line}\n")).collect::<String>()
}

/// The reverse of `for_agent`. `None` for a file that is Envoy's.
pub fn from_envoy_filter(users: &str) -> Option<(&str, Result<Htpasswd, HtpasswdError>)> {
    let (id, comments) = users.strip_prefix(FOR_AGENT)?.split_once('\n')?;
    let lines: Vec<_> = comments.lines().filter_map(|line| line.strip_prefix('#')).collect();
    Some((id, Htpasswd::parse(&lines.join("\n"))))
}
