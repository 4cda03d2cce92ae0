paths:
  .github/workflows/pipeline.yml:
    ignore:
      # GitHub has had job.workflow_repository and job.workflow_sha since April 2026.
      - 'property "workflow_(repository|sha)" is not defined'
