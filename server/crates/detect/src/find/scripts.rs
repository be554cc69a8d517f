//! Values after a label in a script that has no capitals or spaces to go by, or whose grammar the rules do not know.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Label, Search};
use crate::checks::Setting;
use crate::detector::Profile;

/// Each key that the rules know, and its translations.
const LABELS: [(&str, &str); 4] = [
    (
        "password",
        "密码,密碼,口令,パスワード,暗証番号,비밀번호,암호,пароль,Пароль,كلمة المرور,كلمة السر,पासवर्ड,รหัสผ่าน,סיסמה",
    ),
    ("api key", "密钥,金鑰,令牌,APIキー,トークン,토큰,API 키"),
    ("phone", "手机号,手机号码,手机,手機,电话,电话号码,電話,電話番号,携帯番号,전화번호,휴대폰,телефон,Телефон"),
    ("date of birth", "出生日期,生年月日,생년월일"),
];
/// "Is", and the signs that stand for it.
const LINKS: &str = " :=：＝是为為はが는은가이—「“\"'`";
const LONGEST_LINK: usize = 5;

static FINDER: LazyLock<(AhoCorasick, Vec<&str>)> = LazyLock::new(|| {
    let (labels, keys): (Vec<_>, Vec<_>) =
        LABELS.iter().flat_map(|(key, labels)| labels.split(',').map(move |label| (label, *key))).unzip();
    (AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(labels).expect("the labels are few"), keys)
});

impl Search<'_> {
    pub(super) fn labels_in_other_scripts(&mut self) {
        let text = self.text;
        if self.profile == Profile::Code || text.is_ascii() {
            return;
        }
        for label in FINDER.0.find_iter(text) {
            let link = text[label.end()..].chars().take(LONGEST_LINK).take_while(|own| LINKS.contains(*own));
            let start = label.end() + link.map(char::len_utf8).sum::<usize>();
            let is_part = |byte: &u8| byte.is_ascii_graphic() || *byte == b' ';
            let value = start..start + text.as_bytes()[start..].iter().copied().take(200).take_while(is_part).count();
            let first_word = text[value.clone()].split(' ').next().unwrap_or_default();
            // A word without either is as likely a product's name.
            if first_word.contains(|own: char| own.is_ascii_digit() || "!@#$%".contains(own)) {
                self.field(Label::of("", FINDER.1[label.pattern()]), value, Setting::Bare);
            }
        }
    }
}
