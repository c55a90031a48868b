name: FacebookAI/xlm-roberta-base
lr: 2e-5
