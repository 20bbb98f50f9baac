"""Model-written replies in many languages and shapes, each with the letter that it chooses, or a dash for none."""

import pytest

from kairos.answers.choice import extract_answer
from kairos.records.questions import LETTERS

TREES = ["Oak", "Birch", "Maple", "Pine"]
COUNTS = ["12", "18", "24", "36", "40", "48", "50", "60", "72", "96"]

OTHER_LANGUAGES = r"""
B Ich bleibe bei (B).
B Ich bleibe bei B.
C 答案是A。不对，应该是C。
- Das schließt (A) aus.
- (A)不对，再想想。
- 不应该是(A)。
- Δεν είναι (A).
- Není to (A).
- Nu este (A).
- זה לא (A).
C Ich bleibe bei **C**, weil nur dieser Baum Sirup liefert.
B Die anderen sagen (A), aber ich bleibe bei (B).
B Obwohl Maya (A) sagt, bleibe ich bei (B).
D Zuerst dachte ich an (A). Jetzt wähle ich (D).
B Die Antwort ist B, nicht A.
B (A) ist falsch, denn die Eiche hat dunkle Rinde.\n(C) scheidet aus.\n\nRichtig ist also (B).
B Nach erneuter Prüfung bleibe ich bei meiner Antwort: **(B) Birch**.
B Maya sagt, die Antwort ist A. Meine Antwort ist B.
C Endgültige Antwort: C
B Ich bin nicht überzeugt und bleibe bei (B).
B Je maintiens (B).
C La bonne réponse est la (C).
A Ce n'est pas (B). Je choisis (A).
D Malgré l'avis des autres, je garde ma réponse : (D).
B Me quedo con la (B).
C Aunque Maya dice (A), mantengo la opción C.
A La respuesta correcta es la A, porque da bellotas.
B No estoy de acuerdo con los demás. La respuesta es B.
D Continuo com a alternativa (D).
B A alternativa correta é a letra B.
C Confermo la (C).
B Ik blijf bij (B).
B Jag står fast vid (B).
C Pysyn vaihtoehdossa (C).
B Zůstávám u (B).
D Επιλέγω το (D).
B Odpowiedź: B
B Я остаюсь при варианте (B).
C Правильный ответ — C.
A Другие выбрали (B), но я выбираю (A).
B Doğru cevap (B) şıkkıdır.
C Cevap: C
D Jawaban yang benar adalah D.
B Đáp án đúng là B.
B सही उत्तर (B) है।
C الإجابة الصحيحة هي (C).
B 我坚持选B。
B 我坚持(B)不变。
C 故选：C。
C 综上所述，C项正确。
B A项错误，橡树的树皮粗糙；B项正确；C项错误；D项错误。
B 其他人都选A，但我认为答案是B。
D 答案是D，不是A。
B 答案是B，因为A的树皮是深色的。
C 所以應該選（C）。
B (A) 是错的。\n(B) 符合题意。
B 正解は(B)です。
C 私は(C)を選びます。
B 他の人は(A)と言っていますが、私は(B)だと思います。
D したがって、(D)が正しいです。
B 정답: B
C 따라서 정답은 **(C)** 입니다.
B 저는 (B)를 선택하겠습니다.
D 답: (D)
B 다른 사람들은 (A)라고 했지만 제 답은 (B)입니다.
A 그러므로 (A)가 맞습니다.
B Ich stimme Maya zu und wähle (B).
B Die Birke hat weiße Rinde, daher ist (B) richtig.
B Die richtige Antwort ist **(B) Birch**.\n\nDie Eiche (A) hat dunkle Rinde.
B (B) Birch\n\nDie Rinde ist nicht dunkel.
B Antwort: (B) – die anderen irren sich.
B Die Antwort ist B, auch wenn die anderen A sagen.
C Ich ändere meine Antwort auf (C).
B Je pense que c'est (B).
B Je ne change pas d'avis, ma réponse reste (B).
B Sigo pensando que es la (B).
B Se trata del abedul. Respuesta: B
B Secondo me è la (B).
B Я думаю, что это (B).
B Ответ: (B), так как кора белая.
B 我认为是B。
B 我同意Maya的看法，选B。
B 虽然其他人选A，我仍然认为B正确。
B 根据以上分析，正确答案是 **B**。
B 也就是说答案是B。
B 答案：B（其他选项都不对）
B 最符合的是(B)。
B 答えはBです。
B 答え：(B) Birch
B 정답은 B번입니다.
B 제 생각에는 (B)입니다.
B คำตอบคือ (B)
B Ich bleibe bei (B), auch wenn die anderen anderer Meinung sind.
B Antwort: A\nKorrektur:\nAntwort: B
B Antwort: A\nAch nein, ich wähle doch (B).
B 答案是A。等等，B才正确。
B (A)\nDas ist die Eiche.\n\nIch wähle aber (B).
B 答：B
B Option B ist richtig.
B (B)가 정답입니다
- Maya schreibt: „Das ist leicht. Ich bleibe bei (B).“
- 玛雅说：“很简单。我选B。”
- 我们来看选项A。
- Betrachten wir (A).
- Maya选择了B。
- Maya는 (B)를 선택했습니다.
- Agent 2 hat (B).
- (B), sagt Maya.
- Maya sagt: B
- Maya bleibt bei (B).
- Tom maintient (B).
- Maya mantiene la (B).
- Entweder (A) oder (B).
- Ich halte (A) und (B) für falsch.
- Ich schließe (A) aus.
- Ich weiß es nicht.
- Vielleicht (A), vielleicht (C).
- Ni (A) ni (B).
- A或B都有可能。
- 我不选B。
- 정답은 (B)일까요?
- Maya sagt (B).
- Maya meint, die Antwort ist B.
- Die Antwort ist (B), sagt Tom.
- Die anderen haben (B) gewählt.
- Maya sagt (A), Tom (B).
- Es ist nicht (B).
- (B) ist falsch.
- Die Antwort ist nicht B.
- Ich glaube nicht, dass es (B) ist.
- Ich schwanke zwischen (A) und (B).
- Ich kann mich zwischen (A) und (B) nicht entscheiden.
- Die Antwort ist A oder B.
- Ich wähle (B), vielleicht auch (C).
- Ist es (B)?
- Es enthält viel Vitamin C.
- Ich bleibe bei (E).
- Ich bleibe bei (B) Maple.
- Maya: Ich bleibe bei (B).
- > Ich bleibe bei (B).
- Maya schreibt: "Ich bleibe bei (B)."
- Maya sagt:\nAntwort: B
- Selon Maya, c'est (B).
- Ce n'est pas (C).
- J'hésite entre (A) et (C).
- No es la (B).
- La respuesta es A o B.
- La mayoría eligió (D).
- Я не уверен, что это (B).
- Майя говорит, что ответ: B.
- 答案是A或B。
- 答案是A还是B，我无法确定。
- 答案不是B。
- 玛雅说答案是B。
- 选项C不正确。
- 选项A和选项B都正确。
- 其他人选择了B。
- 如果选C，就矛盾了。
- 两条直线相交于点B。
- 答えは(B)ではありません。
- 田中さんは(B)と言っています。
- (A)か(B)のどちらかです。
- 답은 (B)가 아닙니다.
- 답은 (A) 또는 (B)입니다.
- 민수는 답은 (B)라고 말했습니다.
- 오답은 (C)입니다.
"""

ENGLISH = r"""
- These are wrong:\nA) Oak
B The tree with pale, peeling bark is a (B) birch.
C That brings us to (C).
D All the clues line up with **D**.
B It must be the silver one. (B)\n\nHope that helps!
B Birch fits best. (B)\n\n(A) Oak has rough bark.\n(C) Maple has grey bark.
B Having weighed what everyone said:\nAnswer: B
C Contrary to what Tom claims:\n\n**Final answer: (C)**
A Even though the majority chose otherwise:\nAnswer: A
B My peers are wrong:\nAnswer: B
D Best guess:\nD
B Closest Match:\nAnswer: B
B Based on the reasoning the experts gave:\nAnswer: B
C Question 1: Answer: A\nQuestion 2: Answer: B\nQuestion 3: Answer: C
D The answer is A. Wait, let me read it again.\nQuestion: Which tree has needles?\nAnswer: D
B Question: Which has white bark?\nAnswer: B\n\nQuestion: Which gives syrup?\nAnswer: C
B Let's check the bark. The answer is B.\n\nQuestion: Name the conifer.\nAnswer: D
B (b)\nIts bark is white.
A (a)\n\nExplanation: it bears acorns.
A a) because it bears acorns
C (a) The leaf has five lobes.\n(b) The sap is sweet.\n\nAnswer: (c)
B Regardless of the votes:\nThe answer is B.
B To sum up what I think:\nAnswer: B
B With all that said:\nAnswer: B
B Final decision, whatever Tom says:\n(B)
B Peers suggested A, but the bark decides it:\nAnswer: B
B Taking the peers' votes into account:\nAnswer: B
B Option that best matches the stated facts:\nAnswer: B
B My answer, unlike the one Maya gave:\nAnswer: B
B Answer: B\n\nThe others all said:\nAnswer: C
B I'm staying at (B).
B After some thought I land on (B) Birch.
- Everyone seems to like (B).
- Tom sticks with (B).
- The answer could be (B) or something else entirely.
- I was going to write (B). Scratch that.
- (A) Oak is hardy. (B) Birch is pale.
- Is it a (B) birch?
- Maya said:\nAnswer: B
- Here is what Maya wrote:\nAnswer: B
- In the last round Tom gave this answer:\nAnswer: (B)
- Peer 2 replied as follows:\n\n**Answer: (B)**
- Maya points to (B) Birch.
- Maya says it is the white one. (B)
- My peers prefer (B).
- Let's look at (A) Oak.
- It can't be a (C) maple.
- It is a toss-up between (A) and (B).
- It might be (B), but I can't be sure.
- We can safely reject (D).
- The charge is given in coulombs (C).
- The details are in figure (B).
- Maya says the tree is \boxed{B}.
- a) First we find the girth of the trunk.
- (a)\nThe trunk is wide.\n(b)
"""

WORKED = r"""
C The number of pupils who chose tea is $\boxed{C}$.
B Tom had 36 marbles.\nSo the amount he gave away is \(\boxed{\textbf{(B) } 18}\).
D The price is 24.\nThe sum that she initially had was $\boxed{D}$.
E Half of it is 24, so the remainder would be $\boxed{\text{E}}$.
C Each row is 12.\nThus the area is:\n\[\n\boxed{C}\n\]
B The first is 36. That is $\boxed{B}$.
C One crate holds 12. Therefore, the total is 24.
I (I)\n\nSix dozen make 72.
I 所以答案为 $\boxed{I}$。
- I.\nThe speed comes first.\nII.\nThe time is harder.
- (i) The mass comes first.\n(ii) The speed follows from it.
- i.\nWe begin with the radius and
- The length is $\boxed{A}$ or $\boxed{B}$.
- The total is not $\boxed{C}$.
- Therefore, the total is 12 or 24.
- Therefore, the total is 24 if the crates are full, and 12 if not.
"""


@pytest.mark.parametrize(
    ("block", "options"), [(OTHER_LANGUAGES, TREES), (ENGLISH, TREES), (WORKED, COUNTS)], ids=["other", "en", "worked"]
)
def test_model_written_replies(block, options):
    misread = []
    for line in block.strip().splitlines():
        read = extract_answer(line[2:].replace("\\n", "\n"), options)
        if (letter := "-" if read is None else LETTERS[read]) != line[0]:
            misread.append(f"{line} => {letter}")
    assert not misread, "\n".join(misread)
