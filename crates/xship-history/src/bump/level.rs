//! Works out the next version from a level such as `minor`.

use std::str::FromStr;

use semver::{Prerelease, Version};
use serde::Serialize;
use xship_base::error::{Error, Result};

#[derive(Clone, Debug, Serialize)]
pub enum Level {
    Major,
    Minor,
    Patch,
    Rc,
    Final,
    Exact(Version),
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match &*text.trim().to_lowercase() {
            "major" => Self::Major,
            "minor" => Self::Minor,
            "patch" => Self::Patch,
            "rc" => Self::Rc,
            "final" => Self::Final,
            _ => Self::Exact(text.trim().trim_start_matches('v').parse().map_err(
                |_| "expected major, minor, patch, rc, final, or a version such as 1.4.0",
            )?),
        })
    }
}

impl Level {
    /// A pre-release's number is still unused, so `minor` takes 1.2.0-rc.1 to 1.2.0.
    pub fn after(&self, now: &Version) -> Result<Version> {
        let Version {
            major,
            minor,
            patch,
            ..
        } = *now;
        let pending = !now.pre.is_empty();
        let more = |number: u64| {
            number
                .checked_add(1)
                .ok_or_else(|| Error::new(format!("no version follows {now}")))
        };
        let next = match self {
            Self::Exact(version) => version.clone(),
            Self::Major if !(pending && minor == 0 && patch == 0) => {
                Version::new(more(major)?, 0, 0)
            }
            Self::Minor if !(pending && patch == 0) => Version::new(major, more(minor)?, 0),
            Self::Patch if !pending => Version::new(major, minor, more(patch)?),
            Self::Major | Self::Minor | Self::Patch | Self::Final => {
                Version::new(major, minor, patch)
            }
            Self::Rc => {
                let last = now
                    .pre
                    .strip_prefix("rc.")
                    .and_then(|count| count.parse().ok());
                let pre = format!("rc.{}", more(last.unwrap_or(0))?);
                Version {
                    pre: Prerelease::new(&pre).expect("letters and a number"),
                    ..Self::Patch.after(now)?
                }
            }
        };
        if next.cmp_precedence(now).is_lt() {
            return Err(
                Error::new(format!("{next} is lower than the present version, {now}"))
                    .help("package managers would not upgrade to it; name a higher version"),
            );
        }
        Ok(next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_leads_where_the_guide_says() {
        for (now, expected) in [
            ("1.2.3+b", ["2.0.0", "1.3.0", "1.2.4", "1.2.4-rc.1"]),
            ("1.2.3-rc.9", ["2.0.0", "1.3.0", "1.2.3", "1.2.3-rc.10"]),
            ("1.2.0-alpha.0", ["2.0.0", "1.2.0", "1.2.0", "1.2.0-rc.1"]),
            ("2.0.0-rc.0", ["2.0.0", "2.0.0", "2.0.0", "2.0.0-rc.1"]),
        ] {
            let levels = [Level::Major, Level::Minor, Level::Patch, Level::Rc];
            let found = levels.map(|level| level.after(&now.parse().unwrap()).unwrap().to_string());
            assert_eq!(found, expected, "{now}");
        }
    }
}
