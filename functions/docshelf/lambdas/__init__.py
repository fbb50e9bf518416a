"""The entry points on AWS Lambda."""

from docshelf.lambdas.secret_variables import export_secret_variables

export_secret_variables()
