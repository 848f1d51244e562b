//! Keeping the credentials that people put in a table's settings out of the catalog.

/// A setting whose name holds one of these, less its punctuation, is left out.
const SECRET_NAMES: [&str; 16] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "token",
    "credential",
    "accesskey",
    "accountkey",
    "apikey",
    "privatekey",
    "encryptionkey",
    "ssekey",
    "sharedkey",
    "authorization",
    "connectionstring",
    "jaasconfig",
];
/// So is one whose value holds one of these.
const SECRET_VALUES: [&str; 8] =
    ["password=", "pwd=", "secret=", "token=", "accountkey=", "sig=", "signature=", "private key"];

pub(crate) fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    let (letters, value_lower) =
        (name.replace(|c: char| !c.is_alphanumeric(), ""), value.to_lowercase());
    SECRET_NAMES.iter().any(|word| letters.contains(word))
        || name
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| matches!(word, "pwd" | "pass" | "sas"))
        || SECRET_VALUES.iter().any(|sign| value_lower.contains(sign))
        || without_login(value) != value
}

/// A location less any `user:password@`. Azure's `container@account` is no login, and stays.
pub(crate) fn without_login(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else { return location.into() };
    match rest.split_once('@') {
        // A secret key may hold a slash, but none comes before the colon; and a port is only digits.
        Some((login, place))
            if login.split_once(':').is_some_and(|(user, secret)| {
                !user.contains('/')
                    && secret.split_once('/').is_none_or(|(port, _)| port.parse::<u16>().is_err())
            }) =>
        {
            format!("{scheme}://{place}")
        }
        _ => location.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_settings() {
        for (name, value, secret) in [
            ("s3.secret-access-key", "x", true),
            ("adls.sas-token.account", "x", true),
            ("fs.azure.account.key.lake", "x", true),
            ("hive.sql.dbcp.password", "x", true),
            ("url", "jdbc:postgresql://db/shop?user=u&Password=x", true),
            ("path", "s3a://id:se/cret@bucket/t", true),
            ("path", "abfss://container@account.example.com/t", false),
            ("path", "hdfs://name:8020/user/a@b/t", false),
            ("write.format.default", "parquet", false),
            ("primary-key", "id", false),
        ] {
            assert_eq!(is_credential(name, value), secret, "{name} = {value}");
        }
    }
}
