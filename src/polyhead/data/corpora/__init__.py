"""The public corpora, by the names that `corpus:NAME:SPLIT` takes."""

from polyhead.data.corpora import answers, darmstadt, documents, readability, reviews, treebanks, tweets

CORPORA = {
    "semeval2013": tweets.SEMEVAL_2013,
    "semeval2017": tweets.SEMEVAL_2017,
    "laptop14": reviews.LAPTOP_14,
    "restaurant14": reviews.RESTAURANT_14,
    "bingliu9": reviews.BING_LIU_9,
    "bingliu9_reviews": reviews.BING_LIU_9_REVIEWS,
    "darmstadt": darmstadt.DARMSTADT,
    "gum": documents.GUM,
    "hindi": documents.HINDI,
    "litbank": documents.LITBANK,
    "gap": documents.GAP,
    "partut_en": treebanks.PARTUT_EN,
    "partut_it": treebanks.PARTUT_IT,
    "mohler": answers.MOHLER,
    "scientsbank": answers.SCIENTSBANK,
    "beetle": answers.BEETLE,
    "asap": answers.ASAP,
    "paccss": readability.PACCSS,
    "cefr": readability.CEFR,
    "onestop": readability.ONESTOP,
    "brunato_en": readability.BRUNATO_EN,
    "brunato_it": readability.BRUNATO_IT,
}
