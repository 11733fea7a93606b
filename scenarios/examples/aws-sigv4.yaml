# An API behind AWS Signature Version 4, such as one that API Gateway guards with IAM.
#   AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=... kontrak run aws-sigv4.yaml --base-url URL
kontrak: 1
name: Jobs
base_url: http://127.0.0.1:8080
auth:
  aws_sigv4:
    access_key: ${env.AWS_ACCESS_KEY_ID}
    secret_key: ${env.AWS_SECRET_ACCESS_KEY}
    region: us-east-1
    service: execute-api
operations:
  submit_job:
    request:
      path: /jobs
      json: {name: "${ref}", retries: 2}
    read:
      path: /jobs/${id}
    effects:
      path: /jobs
      query: {name: "${ref}"}
      items: $.jobs[*]
