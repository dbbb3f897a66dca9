# A Dataflow worker with ufet's libraries installed. Beam's version must match the machine that launches the job.
ARG BEAM_VERSION=2.79.0
FROM apache/beam_python3.14_sdk:${BEAM_VERSION} AS beam

# mwparserfromhell has no wheel for 3.14. This image has a compiler, and the import fails without the C tokenizer.
FROM python:3.14 AS libraries
COPY . /opt/ufet
RUN python -m venv /opt/venv \
 && /opt/venv/bin/pip install --no-cache-dir --constraint /opt/ufet/constraints.txt '/opt/ufet[gcp]' \
 && /opt/venv/bin/python -c "import mwparserfromhell.parser._tokenizer"

FROM python:3.14-slim
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=libraries /opt/venv/lib/python3.14/site-packages /usr/local/lib/python3.14/site-packages
# Dataflow starts a process for each core.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
ENTRYPOINT ["/opt/apache/beam/boot"]
