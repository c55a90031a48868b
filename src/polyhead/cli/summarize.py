"""Sum up several documents, or a file of reviews. No model is needed.

examples:
  polyhead summarize input=articles/ words=100
  polyhead summarize input=reviews.xlsx data.columns.text=Comment output=summary.jsonl

settings:
  input=FILE_OR_FOLDER    a folder or a pattern of .txt and .md documents; or a table or .txt with a review in
                          each row (default: standard input)
  words=N                 the most words in the summary (default: 100)
  output=FILE             .jsonl, .csv or .tsv, with every source sentence (default: a sentence a line on
                          standard output, followed by the files or rows that it comes from)
  data.columns.text=NAME  the column that holds the review (default: text or review)
  data.sheet=NAME         the sheet of a workbook
"""

from polyhead.cli.files import check_files, print_lines
from polyhead.config.schema import SummarizeConfig
from polyhead.errors import require

SCHEMA = SummarizeConfig
SHOWN_SOURCES = 6


def run(config: SummarizeConfig) -> None:
    from polyhead import summarize
    from polyhead.data import writing
    from polyhead.summaries.reading import read_documents

    source, output = check_files(config, (".jsonl", *writing.SEPARATORS))
    documents = read_documents(source, config.data)
    require(any(map(str.strip, documents.values())), f"{config.input or 'standard input'} has no text.")
    summary = summarize(documents, config.words)
    require(summary, f"no sentence with any content fits in words={config.words}.")
    if output:
        writing.write_file(output, summary, flatten=())
        return
    for line in summary:
        names = list(dict.fromkeys(source["document"] for source in line["sources"]))
        shown = names[:SHOWN_SOURCES] + [f"+{len(names) - SHOWN_SOURCES}"] * (len(names) > SHOWN_SOURCES)
        print_lines([f"{line['text']}[{','.join(shown)}]"])
