name: FacebookAI/xlm-roberta-base
