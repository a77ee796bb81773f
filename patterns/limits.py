"""Every size limit of the product. Text is measured in characters, documents and requests in bytes."""

CONTENT = 20_000
DETAILS = 200_000
TITLE = 300
NOTE = 2_000
LABEL = 200
PATH = 500
TAGS = 50
RELATED_FILES = 100
QUERY = 4_000
RESULTS = 100
HIT = 1_500
DOCUMENT = 1024 * 1024
REQUEST = 8 * 1024 * 1024
