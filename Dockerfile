# Spark, Delta's JARs and the jobs, so that a run needs no network. See docs/deploying.md.
FROM python:3.15-slim
COPY --from=eclipse-temurin:25-jre /opt/java/openjdk /opt/java/openjdk
ENV JAVA_HOME=/opt/java/openjdk
RUN apt-get update \
    && apt-get install --yes --no-install-recommends procps \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app
COPY pyproject.toml constraints.txt README.md ./
COPY lib lib
COPY rules rules
ENV AUDI_JARS=/opt/audi-jars
RUN pip install --no-cache-dir --constraint constraints.txt ".[spark,bigquery]" && audi jars

COPY conf conf
COPY jobs jobs
RUN useradd --create-home audi && chown audi /app
USER audi
ENV SPARK_LOCAL_IP=127.0.0.1
CMD ["audi", "--help"]
