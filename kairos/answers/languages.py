"""Words of languages other than English, for the few things that a reply's shape cannot tell."""

import re


def _any(words: str, unspaced: str) -> str:
    """Match one of the whole words, or of the pieces of Chinese, Japanese or Korean, which join their neighbours."""
    return rf"(?:(?<!\w)(?:{'|'.join(words.split())})(?![\w-])|{'|'.join(unspaced.split())})"


ANSWER = _any(
    r"antwort lösung fazit réponse respuesta resposta risposta antwoord svar(?:et)? odpowiedź ответ відповідь "
    r"cevap yanıt jawaban(?:nya)? đáp\sán उत्तर الإجابة الجواب",
    r"(?<!错误)答案 答(?=:) 正确选项 (?<!誤)答え (?<!不)正解 回答 解答 (?<![오대])답 คำตอบ",
)
COPULA = _any("ist lautet bleibt est reste es é è is är er to adalah là هي هو", "是 为 為 は 은 คือ")
CORRECTION = _any(
    "korrektur nein warte attendez attends espera corrección correção aspetta подождите исправление",
    r"等等 (?<=[.!\n])\s?不对(?=,) 更正 訂正 待って 정정 잠깐",
)

_SELF = _any(
    r"ich meine? je j'\w+ yo elijo escojo mantengo me\squedo (?-i:[Ee]u) minha escolho mantenho fico\scom scelgo "
    r"confermo resto rimango ik jag jeg wybieram zostaję я мой выбираю остаюсь seçiyorum saya tôi मैं أختار",
    "我(?![们們]) 私 저는 나는",
)
_APPROVAL = _any(
    r"richtige? korrekte? correcte correct[ao] corret+[ao] bonne juiste? poprawn\w+ правил\w+ верн\w+ doğru benar đúng "
    r"सही الصحيحة?",
    "正确 正確 [应應][该該]?[是为為] [选選](?![项項択]) 符合题意 正しい 선택(?!지) 맞습 옳",
)
SELF = re.compile(_SELF, re.IGNORECASE)
OWN_VERDICT = re.compile(f"{_SELF}|{_APPROVAL}|{ANSWER}", re.IGNORECASE)

DENIAL = _any(
    r"nicht kein\w* weder falsch\w* ausgeschlossen scheide[nt] schließe (?-i:n[ei]) n'\w+ pas fau(?:x|sse) exclu[se]e? "
    r"incorrect[aeo]s? fals[ao] descart\w+ não nem errad[ao] incorreta non sbagliat[ao] errat[ao] escludo "
    r"niet geen fout onjuist inte ikke nie błędn\w+ не ни неверн\w+ неправильн\w+ исключ\w+ değil\w* yanlış "
    r"schließt nu není δεν όχι לא אינ\w* bukan tidak salah không sai नहीं गलत لا ليست? خاطئة?",
    r"不(?![变變]|(?<=^不)对$) 没 沒 无法 無法 并非 而非 错 錯 排除 干扰 ない なく ません 誤 間違 除外 "
    "아[니닙닌님] 않 없 틀[리린렸립] 오답 모르 제외 ไม่",
)
_SUPPOSITION = _any(
    r"betrachten prüfen? examinons veamos рассмотрим "
    r"ob wenn falls wäre zuerst zunächst dachte (?-i:[Ss][ie]) d'abord pensais pensaba principio pensei pensavo "
    r"czy jeśli если ли сначала eğer jika nếu अगर إذا",
    "来看 如果 假如 假设 是否 起初 最初 原本 原来 之前 もし なら かどうか 만약 라면 인지 처음",
)
SAYS = _any(
    r"sag(?:t|ten?|en) mein(?:t|ten) glaub(?:t|en) denk(?:t|en) behaupte\w+ wähl(?:t|ten?|en) tipp(?:t|en) schreibt "
    r"schrieb bleib(?:t|en)\sbei laut di(?:t|sent) pensent (?<!je\s)(?:pense|affirme) choisi(?:t|ssent) maintient "
    r"(?:a|ont)\schoisi écrit selon(?!\smoi) d'après(?!\smoi) dicen? dij(?:o|eron) creen? piensan? afirma[nm]? "
    r"elig(?:en?|ió|ieron) mantienen? escribe según diz(?:em)? disse(?:ram)? acham? escolhe(?:u|m|ram) mantém segundo "
    r"dicono detto pensa(?:no)? sostiene scrive (?:ha|hanno)\sscelto secondo(?!\sme) zegt zeggen volgens(?!\smij) "
    r"säger mówi\w* według говор[ия]т сказал\w* счита[ею]т дума[ею]т утвержда[ею]т выбрал[аи] пишет diyor dedi berkata "
    r"mengatakan menurut(?!\ssaya) nói कहा कहत[ाीे] [يت]قول قالت?",
    r"(?<![我来以是])[说說](?![法明]) (?<!我)(?<!我[也还仍])(?<!我..)(?:认为|認為|觉得|覺得) 声称 と言 と主張 によると "
    r"라고\s?(?:말|했|합니다|주장) 따르면",
)
"""Verbs of saying in the third person."""
_OTHERS = _any(
    r"anderen mehrheit autres majorité demás otros mayoría outros maioria altri maggioranza другие остальные "
    r"большинство (?:agente?|peer)\s?\d+",
    r"其他人 别人 (?<!其)[他她] 大家 多数 同伴 さん 他の人 みんな 다른\s사람 다수",
)
NOT_ASSERTED = re.compile(f"{DENIAL}|{_SUPPOSITION}|{SAYS}|{_OTHERS}", re.IGNORECASE)
CONTRAST = _any(
    r"aber doch sondern trotzdem daher mais donc pero sino mas porém ma però maar ale но однако поэтому ama tetapi "
    r"nhưng (?:und|et|y)(?=\s(?-i:[a-z])\w{4})",
    "但 不过 所以 因此 しかし (?<=[すた])が 지만 그러나 따라서",
)
