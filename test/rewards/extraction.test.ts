import { expect, test } from 'vitest';
import { answerKind, finalAnswer } from '../../src/rewards/grade.ts';
import { grades } from './table.ts';

const { raw } = String;

grades(
  'the answer is found in a block, a box, a cue or a closing sentence',
  raw`
  7 == <think>3 + 4, not 8</think><answer>7</answer>
  7 == <answer>\boxed{7}</answer>
  7 == 3 or 4?</think> It is 7.
  7 == First 3, then 4. So $\boxed{7}$. That took 2 steps.
  7 == \boxed 7
  7 == \boxed{\boxed{7}}
  7 == \boxed{\text{Answer: } 7}
  7 == \boxed{7}, and again \boxed{7}
  7 == \boxed{8}. Wait, that is off by one: \boxed{7}
  7 == The sides are \boxed{3}. Therefore the total is \boxed{7}.
  7 == The answer is 8. Actually, the answer is 7.
  7 == **Final Answer:**⏎⏎\[⏎7⏎\]
  7 == ### Final Answer⏎7
  7 == The answer is 7 because 3 + 5 is 8.
  7 == The answer is 7, not 8.
  7 == The answer is 7 (3 red and 4 blue).
  7 == The answer is 7, which is 2 more than 5.
  7 == Final answer: 7⏎Confidence: 90%
  7 == 3 + 4 = <<3+4=7>>7⏎#### 7
  7 == 2x = 14⏎x = 7
  7 == Tom has 3. Ann has 4. Together they have 7 marbles.
  7 == In triangle ABC, AB = 7.
  7 == The number of bars that are not red is 7.
  7 == There are seven bars above 10.
  7 == It is a 7-sided polygon.
  7 == The total is 7!
  7 == The value is 7 when x = 2.
  7 == If y = 2, x = 7.
  7 == In 2019, 7 people came.
  7 == She spent 7 dollars in 2 days.
  7 == He has 7 left after giving away 6.
  7 == There are 7 red or blue cubes in row 2.
  7 == {"answer": 7}
  7 == The ruler shows 7 cm (2.8 inches).
  7 == A: 7
  7 == Answer: Figure 7
  7 == Ann has 4 because 2 + 2 = 4⏎Tom has 7 because 4 + 3 = 7
  7 == He could make 9 - 2 = <<9-2=7>>7 more than Ann.
  0 == There are no cubes left.
  7 == 所以答案是7。
  7 == 7<|im_end|>
  0.5 == 1/2 or 0.5
  2x+1 == The derivative is $2x + 1$.
  \frac{a}{b} == So the ratio equals \(\frac{a}{b}\).
  `,
);

grades(
  'an answer hidden in reasoning or among several blocks earns nothing',
  raw`
  7 =/= <think>The answer is 7.</think><answer>8</answer>
  7 =/= <think>The answer is 7.</think>
  7 =/= <think>So \boxed{7}
  7 =/= <think><answer>7</answer></think>
  7 =/= <think>hm <answer>7</answer>
  7 =/= <answer>7</answer><answer>8</answer>
  7 =/= <answer>8</answer><answer>7</answer>
  7 =/= <think>\boxed{7}</think><answer></answer>
  7 =/= <answer>8</answer> \boxed{7}
  7 =/= <answer>8</answer><think>No.</think><answer>7</answer>
  7 == <think>It goes between <answer> and </answer>.</think><answer>7</answer>
  7 =/= <answer>7
  7 =/= \boxed{7
  7 =/= 7 is a lucky number, but \boxed{}
  7 =/= \boxed{7}. Final answer: 8
  7 =/= \boxed{7}. No wait, the answer is 8.
  `,
);

const HEDGES = raw`
  7 or 8
  7, 8
  7 8
  7; 8
  7⏎8
  7 and 8
  7-8
  7 to 8
  7 (or 8)
  7 | 8
  7 cm or 8 cm
  x = 7 or x = 8
  x = 7⏎x = 8
  between 7 and 8
  either 7 or 8
  7, maybe 8
  7 but possibly 8
  It could be 7. It could be 8.
  It is 7. It is 8.
  7 cats 8 dogs
  from 7 through 8
  at 7 or at 8
  It is 7 or it is 8.
  The answer is 7 or 8.
  The answer is 7. Or maybe 8.
  The answer is 7. The answer is 8.
  Answer: 7⏎Answer: 8
  Final answer: 7⏎Final answer: 8
  \boxed{7} \boxed{8}
  \boxed{7} or \boxed{8}
  \boxed{7, 8}
  \boxed{7} or 8
  7 or \boxed{8}
  <answer>7 or 8</answer>`;

const forEach = (references: string[], responses: string) =>
  references
    .flatMap((reference) =>
      responses
        .trim()
        .split(/\n\s*/)
        .map((line) => `${reference} =/= ${line}`),
    )
    .join('\n');

grades('listing two numbers matches neither', forEach(['7', '8'], HEDGES));

grades(
  'a denied or bounded number is not an answer',
  forEach(
    ['7'],
    raw`
    not 7
    It isn't 7.
    It is not equal to 7.
    The answer is not 7.
    The answer cannot be 7.
    I don't think the answer is 7.
    A common wrong answer is 7.
    7 is wrong.
    It is 7. No, it is not 7.
    7 is not the answer.
    It is not \boxed{7}.
    \boxed{7} is incorrect.
    It is neither 6 nor 7.
    It is not 6 or 7.
    anything but 7
    more than 7
    at least 7
    7 or more
    7 times the radius
    cube root of 7
    negative seven
    ~~7~~
    half of 7
    I cannot tell from the 7 pictures.
    See figure 7.
    R2D7`,
  ),
);

const ANIMALS = ['cat', 'dog', 'hot dog', 'none of the above'];

grades(
  'an option is chosen by its letter or its text',
  raw`
  B == B
  B == b
  B == (b)
  B == [B]
  B == **B.** dog
  B == B - dog
  B == B dog
  B == Option B
  B == \boxed{B}
  B == B is best
  B == I choose B.
  B == I would go with B because it barks.
  B == The answer is B, not A.
  B == The answer is option (B).
  B == The answer is b.
  B == A is wrong. B is correct.
  B == (A) is incorrect, so (B).
  B == (A) meows. (B) barks. (C) is food. Therefore it is (B).
  B == (B) dog, because (A) cannot bark.
  B == B. Option A has whiskers.
  B == The answer is B because option A meows.
  B == I see two dogs.
  B == 故选B。
  B == Dog.
  B == A dog is barking.
  B == It is a dog, not a cat.
  B == It is not a cat but a dog.
  C == It is a hot dog.
  D == None of the above
  dog == B
  B. dog == B
  A, C == C and A
  AC == A, C
  A =/= A dog is barking.
  B =/= It is a hot dog.
  B =/= It is not a dog.
  B =/= It isn't a dog.
  B =/= There is no dog.
  B =/= not B
  B =/= The answer is not (B).
  B =/= B is wrong.
  B =/= (B) cat
  B =/= hotdogs
  A, C =/= A
  A, C =/= A, B, C
  `,
  ANIMALS,
);

grades(
  'listing options matches none of them',
  forEach(
    ['A', 'B'],
    raw`
    A, B, C, D
    A B C D
    AB
    A/B
    a or b
    A or B
    A and B
    (A) (B)
    (a) or (b)
    A. B. C. D.
    A⏎B
    A. cat⏎B. dog
    A) cat B) dog
    (A) cat or (B) dog
    A. cat or dog
    A. cat, dog
    A. dog or cat
    A. Cat B. Dog
    Answer: A. Cat B. Dog
    The answer is A (or B).
    The incorrect option is A.
    (A) can be ruled out.
    A or dog
    A, maybe B
    Either A or B.
    Both A and B are correct.
    The answer is A or B.
    The answer is A. It could also be B.
    Answer: A⏎Answer: B
    Answer: A. cat⏎B. dog
    \boxed{A}\boxed{B}
    cat or dog
    cat, dog
    I cannot tell.`,
  ),
  ANIMALS,
);

grades(
  'an option is chosen by its value',
  raw`
  A == 0.5
  B == 12
  B == The side is 12 centimeters long.
  B == The length of side C is 12.
  C == \sqrt{12}
  C == 2√3 cm
  B =/= 12 m
  B =/= 120
  B =/= 12 or 0.5
  B =/= not 12
  B =/= 11.9
  `,
  [raw`$\frac{1}{2}$`, '12 cm', raw`2\sqrt{3}`],
);

grades('an order of letters is matched as written', 'A == B, A, C\nB == C, A, B\nA =/= A, B, C\nC == C', [
  'B, A, C',
  'C, A, B',
  'A, C, B',
]);

grades(
  'without options a letter is still a choice, unless it is part of a formula',
  raw`
  C == Shape C fits.
  C =/= Shape B or shape C fits.
  C =/= 2 * C
  C =/= C + 1
  C =/= \sqrt{C}
  C =/= C++
  `,
);

grades(
  'yes and no are whole words that stand alone',
  raw`
  yes == Yes.
  yes == True
  Yes == Yes, there is no cat.
  no == No, it is smaller.
  no == I would say no.
  False == The statement is false.
  No, the car is on the left. == no
  no =/= Yes, there is no cat.
  no =/= No one can tell.
  yes =/= yes or no
  no =/= yes/no
  yes =/= Yes. No.
  yes =/= yes no
  true =/= not true
  yes =/= eyes
  `,
);

grades(
  'short text matches word for word',
  raw`
  KATHMANDU == Kathmandu.
  The Wrath of God == "wrath of god"
  São Paulo == Sao Paulo
  Denali == The highest peak is Denali.
  \text{even} == \boxed{\text{Even}}
  Apollo 11 == apollo 11
  北京 == 北京
  The puppy is brown. == brown
  2020-01-05 == 2020-01-05
  < == \lt
  Denali =/= not Denali
  Denali =/= The peak is not Denali.
  Denali =/= Denali or Everest
  Denali =/= It is Everest or it is Denali.
  Apollo 11 =/= 11
  Apollo 11 =/= Gemini 11
  The puppy is brown. =/= The cat is brown.
  cat =/= act
  art =/= rat
  ABC =/= CBA
  R-P-Q =/= R-Q-P
  C++ =/= C
  A+ =/= A-
  2020-01-05 =/= 2020-05-01
  555-1234 =/= -679
  `,
);

test('a reference has a kind, or none if no reply could match it', () => {
  const references = ['1,000', 'x+1', '(1,2)', 'B', 'Yes', 'Denali', '', ' ? ', 'word '.repeat(100)];
  const kinds = ['number', 'expression', 'expression', 'choice', 'yes-no', 'text', undefined, undefined, undefined];
  expect(references.map((reference) => answerKind(reference))).toEqual(kinds);
  expect(['B', 'dog', 'E', 'fish'].map((reference) => answerKind(reference, ANIMALS))).toEqual([
    'choice',
    'choice',
    undefined,
    undefined,
  ]);
});

test('the final answer is given without the words around it', () => {
  const replies = [
    'The side is 12 cm.',
    raw`So \boxed{\frac{1}{2}}`,
    'Yes, it is.',
    'Answer: Apollo 11.',
    '<think>7',
    '',
  ];
  expect(replies.map((reply) => finalAnswer(reply))).toEqual([
    '12',
    raw`\frac{1}{2}`,
    'yes',
    'Apollo 11',
    undefined,
    undefined,
  ]);
  expect(['It is a dog.', 'C or A', 'a fish'].map((reply) => finalAnswer(reply, ANIMALS))).toEqual([
    'B',
    'A,C',
    undefined,
  ]);
});
