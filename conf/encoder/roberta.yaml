name: FacebookAI/roberta-base
lr: 2e-5
