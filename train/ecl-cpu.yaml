# Explicit two-stage ECL for a laptop. Stage 1 samples among the peers' names, stage 2 among the options.
method: ecl
variant: explicit
model: smollm2-135m

# The evaluation before and after. These are the flags of `kairos ecl evaluate`.
data: starter
limit: 100
preset: diagnostic
rounds: 2
# Left to match each answer against the verified one, a model this small stays at chance.
marks: true
history_pool: 40

train_questions: 96
histories_per_question: 2
build: {rounds: 1, history_pool: 200}
# A step is an episode and its mirror image, so that neither a name nor a position pays.
mirror: true
episodes_per_step: 2
num_generations: 32
rollout_temperature: 2
# Stage 2 then learns to use a good profile while stage 1 is still at chance.
answer_from: best
learning_rate: 1.0e-3
lora_rank: 8
lora_layers: 18
sequence_tokens: 512
save_steps: 20
# Without the entropy bonus the policy settles on one name early, and then no group's rewards vary.
trl: {warmup_steps: 0.05, scale_rewards: none, entropy_coef: 0.1}
