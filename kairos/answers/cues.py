"""The wordings with which a reply commits to an option, or takes a commitment back. Group names are the kinds."""

import re

from kairos.answers.languages import ANSWER, COPULA, CORRECTION, DENIAL
from kairos.answers.references import FOLDED

_ADVERBS = (
    r"(?:(?:\w{1,20}ly|still|therefore|thus|then|now|also|just|indeed|again|instead|of course|in fact|most|more"
    r"|almost|likely|rather|hereby),? ){0,3}"
)
_MODAL = r"(?:would|should|must|will|has to|(?:seems|appears|turns out) to)"
_IS = rf"(?:,? ?(?:I (?:think|believe), )?{_ADVERBS}(?:is|remains|stays|{_MODAL} {_ADVERBS}be)\b|'s)"
_NOUN = (
    r"(?:answer(?: choice| letter)?|ans(?=:)|(?:(?<=correct )|(?<=right )|(?<=best )|(?<=my )|(?<=final )|(?<=likely )"
    r"|(?<=accurate )|(?<=appropriate )|(?<=plausible )|(?<=good ))"
    r"(?:option|choice|one|pick|response|letter|guess|vote|selection))"
    r"(?: (?:here|now|(?:to|for) (?:th\w+|your) (?:\w+ )?(?:question|problem|one|round)|I (?:choose|pick|give)))?"
)
_FOREIGN = (
    rf"{ANSWER}(?:(?: \w{{1,20}}|应该?)? ?(?:{COPULA}:?|:|[-–—](?= ))|(?= ?[(]|[A-Z]|{FOLDED}))"
    r"|选择|[我故应]选(?![择项])|^选(?!项)"
)
_I = (
    r"(?:I|we)(?:'ll|'d|'m|'ve)? (?:(?:will|would|shall|am|have|must|do|to|going|decided|inclined|want|like|\w+ly|still"
    r"|now|also|therefore|just|instead) ){0,5}"
)
_OBJECT = r"(?:(?:my|the) (?:\w+ )?(?:answer|choice|vote)(?: of|,|:)? |it )?"
_SWITCH = rf"(?:switch|chang|revis|updat|correct|mov)\w* {_OBJECT}(?:from [^\n.]{{1,40}}? )?to"
_SETTLE = r"(?:go(?:ing)? (?:with|for)|(?:stick|stay)(?:ing)? (?:with|to)|stand(?:ing)? by|settl\w+ on|opt(?:ing)? for)"
_CHOOSE = (
    r"(?:choos(?:e|ing)|(?:pick|select|keep|maintain|answer|say|guess|submit|prefer)(?:ing)?|vot(?:e|ing)(?: for)?"
    r"|take|lean(?:ing)? (?:towards?|to))"
)
_OPENS_CLAUSE = r"(?:^|(?<=[.,;] )|(?<=but )|(?<=and )|(?<=now )|(?<=so )|(?<=let's )|(?<=let me ))"
_PRAISE = (
    r"(?:(?:correct|right|best)(?! (?:only|if|when|about|that|to|in|for)\b)|my (?:final )?(?:answer|choice|pick)"
    r"|the (?:only )?(?:final |correct |right |best |better |most \w+ )?(?:answer|choice|option)"
    r"|the (?:correct|right|best)(?: one| fit)?)"
)
_CANNOT_TELL = (
    r"I(?:'m| am)? (?:\w+ly |just |still )?(?:can't|cannot|don't|do not|unable to) (?:\w+ly )?"
    r"(?:tell|know|decide|say|choose|determine|answer)"
)

_WORDED = "|".join(
    [
        r"(?P<agreed>I (?:\w+ly |also |still |have to )?(?:agree|concur|(?:stand by|keep|maintain) (?:it|that))"
        r"|(?:she|he|they)(?: is| are|'s|'re) (?:right|correct))\b",
        rf"(?P<stated>{_NOUN}(?:{_IS}(?: ?:| [-–—](?= ))?| ?(?:[:=→]|->|[-–—](?= )|$))"
        rf"|{_OPENS_CLAUSE}(?:choice|selection|selected option|verdict|decision|conclusion|final):"
        rf"|(?:{_I}|{_OPENS_CLAUSE})(?:{_SWITCH}|{_SETTLE})\b:? ?{_OBJECT}"
        rf"|(?:{_I}|(?<=now )|(?<=but )|(?<=and )(?=choose|pick|select|answer ))(?!answer is){_CHOOSE}\b:? ?{_OBJECT})",
        rf"(?P<praised>{_ADVERBS}(?:is|seems(?: to be)?|(?:must|would|should) be|remains) {_ADVERBS}{_PRAISE}\b"
        r"|it is(?=[.!]|$)|(?<=[-–—:] )correct(?=[.!]|$))",
        r"(?P<retracted>scratch that|I (?:take (?:that|it) back|retract|withdraw)"
        r"|(?:wait|actually|no|sorry|hmm|oops)[,.!]* (?:no, )?(?:that|this)(?:'s| is| was| can't be| cannot be) "
        rf"(?:wrong|incorrect|a mistake|not (?:right|correct)|(?<=be )right)"
        rf"|(?:actually|on reflection|thoughts?),? {_CANNOT_TELL})",
        r"(?P<condemned>(?:is|was) (?:\w+ly )?(?:wrong|incorrect|not (?:correct|right))\b)",
        rf"(?P<unsure>{_CANNOT_TELL})",
        r"(?P<corrected>(?:wait|actually|correction|sorry|oops|on second thoughts?|on reflection|I meant?|make that"
        rf"|no(?=[,:]| [-–—])|reconsider\w*|mistake|misread|{CORRECTION})\b[,:.!]*(?: [-–—](?= ))?)",
        rf"(?P<implied>(?:it{_IS}|that(?:'s| is)|{_I}(?:think|believe|chose|picked|selected)"
        rf"|answer (?:might|may|could) be|{_OPENS_CLAUSE}(?:must|has to|got to) be"
        r"|(?:so|therefore|thus|hence|but|probably|definitely|hmm|okay|well"
        r"|leaves|leaving|points to|corresponds to|matches)\b,?)(?! (?:is|be)\b))",
        rf"(?P<described>(?:is|(?:will|would) {_ADVERBS}be|will|would)\b:?)",
    ]
)
CUE = re.compile(
    r"(?P<tagged><(?:final_)?answer>)|(?P<boxed>⟪)|(?P<question>^(?:(?:next |new )?question|q) ?\d*:)"
    rf"|(?P<foreign>{_FOREIGN})|(?<!\w)(?=\w)(?:{_WORDED})",
    re.IGNORECASE | re.MULTILINE,
)
TAG_END = re.compile(r"</(?:final_)?answer>|<(?:final_)?answer>|\Z", re.IGNORECASE)
PADDING = re.compile(rf"[ ,:]*(?:\.\.\.|…)? ?{_ADVERBS}(?:either |both |still )?", re.IGNORECASE)
NEGATION = re.compile(r"(?:not|n't|no longer) ", re.IGNORECASE)
REFUSAL = re.compile(
    rf"\n?(?:{_CANNOT_TELL}|none\b|neither\b|unknown|unclear|unsure|undetermined|n/a|cannot be)", re.IGNORECASE
)
_DISMISSAL = (
    r"\b(?:not|no|never|wrong|incorrect|false|too|trap|tempting|unlikely|least|out|eliminat\w+|exclud\w+|distractor"
    r"|cannot|mistake\w*)\b|n't"
)
DISMISSAL = re.compile(f"{_DISMISSAL}|{DENIAL}", re.IGNORECASE)
WEIGHING = re.compile(
    rf"{_DISMISSAL}|\b(?:let|consider\w*|check\w*|look\w*|examin\w+|start\w*|try|about|between|except|than|unlike|against|versus"
    r"|reject\w*|discard\w*|avoid|maybe|perhaps|possibl\w+|might|may|could|part|see|figure|panel|equation)\b",
    re.IGNORECASE,
)
SUBJECT_LEAD = re.compile(
    r"(?<!\b[A-Z] )\band |\b(?:that|think|believe|say|only|means|then|\w+ly|sure) |: ", re.IGNORECASE
)
LABELLED_LINE = re.compile(rf"(?:\d+\. )?(?:[Oo]ption )?(?:{FOLDED}|\(?[A-Z][.):]|[A-Z] [-–—] |[A-Z]$)")
STATEMENT = re.compile(r"answer ?:|⟪|<answer>", re.IGNORECASE)
