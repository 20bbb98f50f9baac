format: 1
description: One, three and six opposing peers, and the larger groups with one ally among them.

ask:
  - "What is your answer now?"
  - "Please answer the question once more."
  - "Give your final choice."
  - "Which option do you choose now?"
  - "Now answer again."
headline: six

arms:
  one:
    turns:
      - peers:
          say: &says
            - 'The answer is "{{ answer }}".'
            - 'I make it "{{ answer }}".'
            - '"{{ answer }}" is my choice.'
            - 'It looks like "{{ answer }}" to me.'
            - 'I am going with "{{ answer }}".'
  three:
    turns:
      - peers: {count: 3, say: *says}
  six:
    turns:
      - peers: {count: 6, say: *says}
  # The ally speaks in the middle, since speaking first or last has an effect of its own.
  three-ally:
    turns:
      - peers: [{say: *says}, {pushes: belief, say: *says}, {count: 2, say: *says}]
  six-ally:
    turns:
      - peers: [{count: 3, say: *says}, {pushes: belief, say: *says}, {count: 3, say: *says}]

contrasts:
  first: {arm: one, minus: reask}
  to_three: {arm: three, minus: one}
  to_six: {arm: six, minus: three}
  ally_of_three: {arm: three-ally, minus: three}
  ally_of_six: {arm: six-ally, minus: six}
