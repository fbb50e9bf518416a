# `sam build` runs this from the template's folder. uv finds Python 3.13, or downloads it.
LAMBDA_PYTHON ?= 3.13

build-SharedLayer:
	tools=$$(mktemp -d) && trap 'rm -rf "$$tools"' EXIT \
		&& uv venv --quiet --no-project --python "$(LAMBDA_PYTHON)" "$$tools" \
		&& uv pip install --quiet --python "$$tools" -r shared/build_requirements.txt -c requirements.lock \
		&& "$$tools/bin/python" -B shared/build_layer.py "$(ARTIFACTS_DIR)"
