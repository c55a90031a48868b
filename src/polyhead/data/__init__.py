"""Users' files, public corpora and Hub data sets, as records."""
