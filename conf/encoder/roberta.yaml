name: FacebookAI/roberta-base
