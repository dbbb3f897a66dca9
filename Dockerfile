# A Dataflow worker with ufet's libraries installed, for CPUs and GPUs. docs/dataflow.md has the command.
# Beam's version must be the launcher's, so it has no default. Dataflow's usual machines, and all that have
# GPUs, are x86-64, whatever machine builds the image.
ARG BEAM_VERSION
ARG PLATFORM=linux/amd64
FROM --platform=${PLATFORM} apache/beam_python3.14_sdk:${BEAM_VERSION} AS beam

# mwparserfromhell has no wheel for 3.14. This image has a compiler, and the import fails without the C tokenizer.
FROM --platform=${PLATFORM} python:3.14 AS libraries
ARG BEAM_VERSION
ARG EXTRAS=gcp
COPY . /opt/ufet
RUN grep -v '^apache-beam==' /opt/ufet/constraints.txt > /opt/constraints.txt \
 && python -m venv /opt/venv \
 && /opt/venv/bin/pip install --no-cache-dir --constraint /opt/constraints.txt \
      "apache-beam==${BEAM_VERSION}" "/opt/ufet[${EXTRAS}]" \
 && /opt/venv/bin/python -c "import mwparserfromhell.parser._tokenizer"

FROM --platform=${PLATFORM} python:3.14-slim
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=libraries /opt/venv/lib/python3.14/site-packages /usr/local/lib/python3.14/site-packages
# Dataflow starts a process for each core.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
# torch brings CUDA's libraries with it, but not the driver, which Dataflow mounts here.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENTRYPOINT ["/opt/apache/beam/boot"]
