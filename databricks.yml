# The Databricks bundle, for serverless compute. See docs/deploying.md.
bundle:
  name: audi-lakehouse

variables:
  catalog:
    description: The Unity Catalog catalog that holds the lake. It must exist; the jobs create its schemas.
  landing:
    description: The landing folder, in a volume.
    default: /Volumes/${var.catalog}/landing/feeds
  secret_scope:
    description: The secret scope that holds pss-client-id and bigquery-key.
    default: audi-lakehouse
  notify:
    description: The address that is told of failures.
    default: ${workspace.current_user.userName}
  conf:
    description: The deployed settings file, which also names the deployed rules.
    default: ${workspace.file_path}/conf/${bundle.target}.yml

artifacts:
  wheel:
    type: whl
    path: .
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

sync:
  paths: [conf, notebooks, rules]

targets:
  dev:
    default: true
    mode: development # the schedule is paused, and names carry the user's
    presets:
      artifacts_dynamic_version: true # serverless reuses a cached wheel of the same version
    variables:
      catalog: audi_dev
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}
    variables:
      catalog: audi

# What every task shares. The CLI passes over a top-level key that only holds an anchor.
task: &task
  environment_key: audi
  max_retries: 2 # every job can be repeated
  min_retry_interval_millis: 120000
  timeout_seconds: 14400
wheel: &wheel
  package_name: audi_lakehouse
  entry_point: audi-task

resources:
  jobs:
    daily:
      name: audi-lakehouse daily
      description: Fetch the feeds, load each day that is new or changed, publish, and page if a person is needed.
      schedule:
        quartz_cron_expression: 0 0 10 * * ?
        timezone_id: UTC
      max_concurrent_runs: 1 # so that a second run waits, where the lake would refuse it
      queue: {enabled: true}
      timeout_seconds: 43200
      email_notifications:
        on_failure: ["${var.notify}"]
      parameters:
        - {name: date, default: "{{job.trigger.time.iso_date}}"}
        - {name: from, default: ""}
        - {name: to, default: ""}
      environments: &environments
        - environment_key: audi
          spec:
            environment_version: "5"
            dependencies: [./dist/*.whl, google-cloud-bigquery>=3.25]

      tasks:
        - task_key: fetch
          <<: *task
          # If the later tasks succeed so does the run, and then only this tells of a lost feed.
          email_notifications:
            on_failure: ["${var.notify}"]
          notification_settings: {alert_on_last_attempt: true}
          python_wheel_task:
            <<: *wheel
            parameters: # no date: the live feeds know only today
              - fetch
              - --conf=${var.conf}
              - --landing=${var.landing}
              - --set=sources.secret_scope=${var.secret_scope}
              - --from={{job.parameters.from}}
              - --to={{job.parameters.to}}

        - task_key: raw
          depends_on: [{task_key: fetch}]
          run_if: ALL_DONE # one lost feed must not hold back the others
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters:
              - run
              - --job=raw
              - --default-settings # so that a line deleted from the settings file takes effect
              - --conf=${var.conf}
              - --catalog=${var.catalog}
              - --landing=${var.landing}
              - --date={{job.parameters.date}}
              - --from={{job.parameters.from}}
              - --to={{job.parameters.to}}

        - task_key: transformed
          depends_on: [{task_key: raw}]
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [run, --job=transformed, "--conf=${var.conf}", "--catalog=${var.catalog}"]

        - task_key: models
          depends_on: [{task_key: transformed}]
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [run, --job=models, "--conf=${var.conf}", "--catalog=${var.catalog}"]

        - task_key: enriched
          depends_on: [{task_key: models}]
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [run, --job=enriched, "--conf=${var.conf}", "--catalog=${var.catalog}"]

        - task_key: consolidated
          depends_on: [{task_key: enriched}]
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [run, --job=consolidated, "--conf=${var.conf}", "--catalog=${var.catalog}"]

        - task_key: outputs
          depends_on: [{task_key: consolidated}]
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [run, --job=outputs, "--conf=${var.conf}", "--catalog=${var.catalog}"]

        # It fails the run if anything needs a person, so the workflow's own notification is the page.
        - task_key: check
          depends_on: [{task_key: outputs}]
          environment_key: audi
          max_retries: 0 # it would only find the same again
          disable_auto_optimization: true # or serverless retries all the same
          timeout_seconds: 1800
          python_wheel_task:
            <<: *wheel
            parameters:
              - status
              - --check
              - --conf=${var.conf}
              - --catalog=${var.catalog}
              - --date={{job.parameters.date}}
              - --date={{job.parameters.to}} # one of the two is blank

    backfill:
      name: audi-lakehouse backfill
      description: Fetch the portal's history between two days, load those days again in one pass, and publish.
      max_concurrent_runs: 1
      queue: {enabled: true}
      timeout_seconds: 86400
      email_notifications:
        on_failure: ["${var.notify}"]
      parameters:
        - {name: from, default: YYYY-MM-DD}
        - {name: to, default: "{{job.trigger.time.iso_date}}"}
      tasks:
        # Through the daily workflow's queue, so that the two never write at once.
        - task_key: reload
          run_job_task:
            job_id: ${resources.jobs.daily.id}
            job_parameters:
              date: ""
              from: "{{job.parameters.from}}"
              to: "{{job.parameters.to}}"

    maintain:
      name: audi-lakehouse maintain
      description: Compact scattered tables, and delete the files that no audit can still need.
      # It holds the lake, so it starts after the daily run's time-out, and times out before the next.
      schedule:
        quartz_cron_expression: 0 0 23 1 * ?
        timezone_id: UTC
      max_concurrent_runs: 1
      queue: {enabled: true}
      timeout_seconds: 28800
      email_notifications:
        on_failure: ["${var.notify}"]
      environments: *environments
      tasks:
        - task_key: maintain
          <<: *task
          python_wheel_task:
            <<: *wheel
            parameters: [maintain, "--conf=${var.conf}", "--catalog=${var.catalog}"]
