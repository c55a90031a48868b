# The tables of docs/results.md. Quoted figures were not rerun.
semeval2013:
  protocol: |
    **SemEval-2013 task 2B.** Trained on the 9,684 official tweets, chosen on dev by F1-PN, and scored on all 3,813 test tweets.
  experiments: [semeval2013, semeval2013_teacher, semeval2013_best, semeval2013_student, semeval2013_small]
  baselines: [sentiment-words, sentiment-lexicon, sentiment-svm, sentiment-hybrid]
  metrics: {accuracy: accuracy, f1_pn: F1-PN, macro_recall: macro recall}
  quoted:
    the paper's words, lexicon, SVM and hybrid: {accuracy: "42, 56, 61, 68.3"}
    NRC-Canada, the task's winner: {f1_pn: 69.0}
semeval2017:
  protocol: |
    **SemEval-2017 task 4A.** Trained on 47,572 tweets from 2013 to 2016, chosen on 2016's devtest by macro recall, and scored on all 12,284.
  experiments: [semeval2017, semeval2017_best]
  baselines: [sentiment-lexicon]
  metrics: {accuracy: accuracy, f1_pn: F1-PN, macro_recall: macro recall}
  quoted:
    TimeLMs: {macro_recall: 73.7}
laptop14:
  protocol: |
    **SemEval-2014 laptops.** A tenth of train is dev; scored on the 800 official test sentences.
  experiments: [laptop14, laptop14_best]
  baselines: &targets [targets-patterns, targets-likelihood, targets-wordnet]
  metrics: &spans {span_f1: span F1, labelled_f1: with polarity, distinct_f1: distinct targets}
  quoted:
    best published: {span_f1: 87.4, labelled_f1: 67.4}
restaurant14:
  protocol: |
    **SemEval-2014 restaurants.** Likewise.
  experiments: [restaurant14, restaurant14_best]
  baselines: *targets
  metrics: *spans
  quoted:
    best published: {span_f1: 92.0, labelled_f1: 75.4}
bingliu9:
  protocol: |
    **Bing Liu's nine products.** Three folds of held-out products, pooled and resampled by product.
  experiments: [bingliu9]
  baselines: [targets-patterns, targets-likelihood, targets-wordnet, targets-anaphora]
  metrics: *spans
  quoted:
    the paper, on its own candidates and with no split: {distinct_f1: 72.1}
gum:
  protocol: |
    **GUM.** The official test documents, resampled by document.
  experiments: [gum, gum_best, english_hindi]
  baselines: &events [events-nearest, events-tree, events-bagging, events-forest, events-subspace, events-decorate]
  baseline_metrics: [given_event_pronouns]
  metrics: &chains
    conll: CoNLL F1
    conll_exact: exact
    entity_pronouns: entity pronouns
    event_pronouns: event pronouns
    given_event_pronouns: given their kind
  quoted:
    CorPipe, on an earlier GUM: {conll: 75.0}
hindi:
  protocol: |
    **Hindi.** All 270 documents, in three folds of articles.
  experiments: [hindi]
  baselines: *events
  baseline_metrics: [given_event_pronouns]
  metrics: *chains
  quoted:
    the paper's tree, bagging, forest, subspace and DECORATE, on another release: {given_event_pronouns: "51.7, 46.2, 49.0, 53.8, 58.0"}
    best published, on its own split: {conll: 68}
litbank:
  protocol: |
    **LitBank.** Fold 0's test set. It starts from `gum`, whose time is left out.
  experiments: [litbank]
  metrics: {conll_exact_singletons: "CoNLL F1, with exact spans and singletons"}
  quoted:
    Maverick: {conll_exact_singletons: 78.3}
gap:
  protocol: |
    **GAP.** The test set, from the snippets alone and without being shown the candidates. They start from `gum` and `gum_best`.
  experiments: [gap, gap_best]
  metrics: {pairs_f1: F1}
  quoted:
    Maverick: {pairs_f1: 91.2}
mohler:
  protocol: |
    **Mohler, assignments held out.** Four folds, pooled and resampled by assignment.
  experiments: [mohler, mohler_best]
  baselines: [grading-tfidf, grading-wordnet]
  metrics: &scores {pearson: Pearson, spearman: Spearman, rmse: RMSE, qwk: QWK}
  quoted:
    the paper's tf-idf and WordNet: {pearson: "0.365, 0.490"}
    Sultan et al. 2016: {pearson: 0.592, rmse: 0.887}
mohler_random:
  protocol: |
    **Mohler, random answers held out.** Four folds, pooled and resampled by question.
  experiments: [mohler_random, mohler_random_best]
  metrics: *scores
scientsbank:
  protocol: |
    **SciEntsBank, three-way.** The official set of unseen answers. A tenth of the training questions is dev.
  experiments: [scientsbank]
  metrics: {accuracy: accuracy, macro_f1: macro-F1}
  quoted:
    BERT-base: {accuracy: 72.6}
asap:
  protocol: |
    **ASAP essays.** [Polyhead's test split](data.md#public-corpora), resampled by prompt.
  experiments: [asap]
  metrics: {mean_qwk: mean QWK over the prompts}
  quoted:
    published, on other splits: {mean_qwk: 0.76 to 0.82}
paccss:
  protocol: |
    **PaCCSS-IT.** [Polyhead's own split](data.md#public-corpora), so no published score is comparable.
  experiments: [paccss, paccss_best]
  baselines: &complexity [complexity-length, complexity-svm, complexity-boosting, complexity-forest]
  metrics: {macro_f1: macro-F1}
cefr:
  protocol: |
    **CEFR-SP.** The official splits of its public parts, against the mean of two raters.
  experiments: [cefr, cefr_best]
  baselines: *complexity
  metrics: {pearson: Pearson}
onestop:
  protocol: |
    **OneStopEnglish.** Three levels, on Polyhead's own split.
  experiments: [onestop]
  baselines: *complexity
  metrics: {macro_f1: macro-F1}
brunato_en:
  protocol: |
    **Brunato's English ratings.** Five random folds, pooled.
  experiments: [brunato_en]
  baselines: *complexity
  metrics: {rmse: RMSE}
  quoted:
    ALBERT: {rmse: 0.44}
organisation:
  protocol: |
    **Organisation.** Each of GUM's 30 test documents against 20 shuffles of its sentences, resampled by document.
  experiments: [organisation]
  metrics: {pairwise_accuracy: pairwise accuracy}
brunato_it:
  protocol: |
    **Brunato's Italian ratings.** Likewise.
  experiments: [brunato_it]
  baselines: *complexity
  metrics: {rmse: RMSE}
