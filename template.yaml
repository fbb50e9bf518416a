AWSTemplateFormatVersion: "2010-09-09"
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]  # McpFunction says why the first is needed.
Description: docshelf, a documentation server for coding agents, over MCP

Parameters:
  PublicAccess:
    Description: Let anyone read without the token. Installing and removing docsets still need it.
    Type: String
    AllowedValues: ["false", "true"]
    Default: "false"
  PublicBuilds:
    Description: With PublicAccess, let anyone have a new package built. They share one rate limit.
    Type: String
    AllowedValues: ["false", "true"]
    Default: "false"
  PypiRegistry:
    Description: The address of a Python package index. Without it, the one that `sam build` printed.
    Type: String
    Default: ""
  NpmRegistry:
    Description: The address of an npm registry. Without it, the one that `sam build` printed.
    Type: String
    Default: ""
  Secret:
    Description: A Secrets Manager secret with a JSON object of variables, such as DOCSHELF_SECRET_PYPI.
    Type: String
    Default: ""
  OAuthIssuer:
    Description: The address of an OpenID issuer whose access tokens are accepted.
    Type: String
    Default: ""
  OAuthAudience:
    Description: The audience of those tokens, which is best the MCP endpoint's address without its query.
    Type: String
    Default: ""
  OAuthReadScope:
    Description: A scope that a token must have to read.
    Type: String
    Default: ""
  OAuthReadGroup:
    Description: A group that a token must name to read.
    Type: String
    Default: ""
  OAuthChangeScope:
    Description: A scope that lets a token install and remove docsets, and see the gaps.
    Type: String
    Default: ""
  OAuthChangeGroup:
    Description: A group that lets a token install and remove docsets, and see the gaps.
    Type: String
    Default: ""
  DomainName:
    Description: A name of your own for the endpoint. Point it at the output DomainTarget.
    Type: String
    Default: ""
  CertificateArn:
    Description: An ACM certificate for DomainName. With CloudFront, it must be in us-east-1.
    Type: String
    Default: ""
  CloudFront:
    Description: Put CloudFront in front. It caches only with PublicAccess.
    Type: String
    AllowedValues: ["false", "true"]
    Default: "false"
  SnapStart:
    Description: Start McpFunction from a snapshot, which is billed by the month.
    Type: String
    AllowedValues: ["false", "true"]
    Default: "false"
  SearchByMeaning:
    Description: Use the embedding model where a query's words match poorly.
    Type: String
    AllowedValues: ["false", "true"]
    Default: "true"
  CorsOrigins:
    Description: Web origins that may call, separated by commas.
    Type: String
    MaxLength: 200
    Default: ""
  TokenGeneration:
    Description: Raise it by one to replace the token.
    Type: Number
    MinValue: 1
    Default: 1
  RequestsPerSecond:
    Description: What the gateway lets through on each route, from all clients together.
    Type: Number
    MinValue: 1
    Default: 50
  WarmUpMinutes:
    Description: Minutes between warm-ups.
    Type: Number
    MinValue: 2
    MaxValue: 20
    Default: 5
  LogRetentionDays:
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 90, 365]
    Default: 30
  AlarmEmail:
    Description: Where alarms are sent, if anywhere.
    Type: String
    Default: ""

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.
  IssuerHasAudience:
    RuleCondition: !Not [!Equals [!Ref OAuthIssuer, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref OAuthAudience, ""]]
        AssertDescription: OAuthIssuer needs OAuthAudience.

Conditions:
  HasSecret: !Not [!Equals [!Ref Secret, ""]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasIssuer: !Not [!Equals [!Ref OAuthIssuer, ""]]
  SignsInAtDomain: !And [!Condition HasDomain, !Condition HasIssuer]
  GatewayHasDomain: !And [!Condition HasDomain, !Not [!Condition UsesCloudFront]]
  UsesCloudFront: !Equals [!Ref CloudFront, "true"]
  UsesSnapStart: !Equals [!Ref SnapStart, "true"]
  UsesModel: !Equals [!Ref SearchByMeaning, "true"]
  MailsAlarms: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    CodeUri: functions/
    Runtime: python3.13
    Architectures: [x86_64]
    Layers: [!Ref SharedLayer]
    MemorySize: 1769  # This is one whole vCPU.
    Timeout: 29  # The gateway gives up at 30.
    LoggingConfig: {LogFormat: JSON, LogGroup: !Ref Logs, ApplicationLogLevel: INFO, SystemLogLevel: WARN}
    Environment:
      Variables:
        DOCSHELF_STACK: !Ref AWS::StackName
        DOCSHELF_TABLE: !Ref Table
        DOCSHELF_BUCKET: !Ref Bucket
        DOCSHELF_QUEUE: !Ref BuildQueue
        DOCSHELF_CONFIG: /opt/docshelf/docshelf.toml
        DOCSHELF_MODEL: !If [UsesModel, /opt/docshelf/all-MiniLM-L6-v2, "off"]
        DOCSHELF_PUBLIC: !Ref PublicAccess
        DOCSHELF_TOKEN: !Sub "{{resolve:secretsmanager:${Token}}}"
        DOCSHELF_EDGE_SECRET: !If [UsesCloudFront, !Sub "{{resolve:secretsmanager:${EdgeSecret}}}", ""]
        MCP_CORS_ORIGIN: !Ref CorsOrigins
        DOCSHELF_PUBLIC_BUILDS: !Ref PublicBuilds
        DOCSHELF_PYPI_REGISTRY: !Ref PypiRegistry
        DOCSHELF_NPM_REGISTRY: !Ref NpmRegistry
        DOCSHELF_STACK_SECRET: !If [HasSecret, !Sub "{{resolve:secretsmanager:${Secret}}}", ""]
        DOCSHELF_OAUTH_ISSUER: !Ref OAuthIssuer
        DOCSHELF_OAUTH_AUDIENCE: !Ref OAuthAudience
        DOCSHELF_OAUTH_RESOURCE: !If [SignsInAtDomain, !Sub "https://${DomainName}/mcp", ""]
        DOCSHELF_OAUTH_READ_SCOPE: !Ref OAuthReadScope
        DOCSHELF_OAUTH_READ_GROUP: !Ref OAuthReadGroup
        DOCSHELF_OAUTH_CHANGE_SCOPE: !Ref OAuthChangeScope
        DOCSHELF_OAUTH_CHANGE_GROUP: !Ref OAuthChangeGroup

Resources:
  SharedLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, WorkingDirectory: .}
    Properties:
      LayerName: !Ref AWS::StackName
      ContentUri: shared/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete
      PublishLambdaVersion: true

  # The cache

  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: ttl, Enabled: true}

  # It has no age rule, which would delete live packs. The warm-up sweeps it.
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}]
      OwnershipControls: {Rules: [ObjectOwnership: BucketOwnerEnforced]}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  BuildQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1080  # This is past the builder's timeout, and the lease of one that was killed.
      MessageRetentionPeriod: 21600  # The warm-up asks again for whatever is still due.
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn, maxReceiveCount: 3}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  # Permissions. The partition v1-roots holds the sources' heads and the list of docsets.

  UseCache:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read and fill the cache. Any reader may be the first to find a pack missing.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:PutItem]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: dynamodb:DeleteItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringNotLike: {dynamodb:LeadingKeys: [v1-roots]}}
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/v1/*
          - Effect: Allow
            Action: s3:ListBucket  # Without it, a missing object is a 403.
            Resource: !GetAtt Bucket.Arn

  AskForBuilds:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sqs:SendMessage
            Resource: !GetAtt BuildQueue.Arn

  CountBudgets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [v1/budget/*]}}

  RemoveDocsets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [v1-roots]}}

  Token:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: !Sub ${AWS::StackName}/token/${TokenGeneration}
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # The API and its functions

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestsPerSecond}

  ApiDomain:
    Type: AWS::ApiGatewayV2::DomainName
    Metadata: {cfn-lint: {config: {ignore_checks: [W1030]}}}  # The empty default of CertificateArn is never used.
    Condition: GatewayHasDomain
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  ApiDomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: GatewayHasDomain
    Properties: {ApiId: !Ref Api, DomainName: !Ref ApiDomain, Stage: !Ref Api.Stage}

  McpFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.mcp.handler
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets, !Ref RemoveDocsets]
      SnapStart: {ApplyOn: !If [UsesSnapStart, PublishedVersions, None]}
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete  # Each snapshot that is kept is billed.
      Environment:
        Variables:
          # SAM publishes a version only when this function's text changes, so a stack that was made private would
          # stay public. AWS::LanguageExtensions writes the parameters' values in here, though not under Globals.
          STACK_PARAMETERS: !Sub >-
            ${PublicAccess} ${PublicBuilds} ${CloudFront} ${SearchByMeaning} ${TokenGeneration} ${CorsOrigins}
            ${PypiRegistry} ${NpmRegistry} ${Secret} ${DomainName} ${OAuthIssuer} ${OAuthAudience}
            ${OAuthReadScope} ${OAuthReadGroup} ${OAuthChangeScope} ${OAuthChangeGroup}
      Events:
        EverythingElse: {Type: HttpApi, Properties: {ApiId: !Ref Api}}

  SearchDocsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.search_docs
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/search_docs}}

  ReadDocFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.read_doc
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/read_doc}}
        # SAM turns only this name for the rest of the path into a wildcard in the gateway's permission.
        Page: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/docs/{proxy+}"}}

  ReadDocsBatchFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.read_docs_batch
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/read_docs_batch}}

  ListDocsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.list_docs
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/list_docs}}

  GetCodeExamplesFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.get_code_examples
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/get_code_examples}}

  FindAcrossSdksFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.find_across_sdks
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/find_across_sdks}}

  ListRecentUpdatesFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.list_recent_updates
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/list_recent_updates}}

  GetProductGuideFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.get_product_guide
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/get_product_guide}}

  GetChangesFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.get_changes
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/get_changes}}

  ListDocsetsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.list_docsets
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/list_docsets}}

  InstallDocsetFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.install_docset
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/install_docset}}

  RemoveDocsetFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.remove_docset
      Policies:
        - !Ref RemoveDocsets
        - !Ref CountBudgets
        - !If [HasIssuer, !Ref UseCache, !Ref AWS::NoValue]  # The issuer's keys are in the cache.
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/remove_docset}}

  SearchFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.search
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/search}}

  ReadFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.read
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/read}}

  TocFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.tools.toc
      Policies: [!Ref UseCache, !Ref AskForBuilds, !Ref CountBudgets]
      Events:
        Tool: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /tools/toc}}

  # Work that no caller waits for

  WarmUpFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.warm_up.handler
      Timeout: 240
      EphemeralStorage: {Size: 2048}
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}  # The next one comes soon.
      Environment:
        Variables:
          DOCSHELF_TOKEN: ""
          DOCSHELF_EDGE_SECRET: ""
          DOCSHELF_WARM_UP_MINUTES: !Ref WarmUpMinutes
          DOCSHELF_WARM_FUNCTIONS:
            !Sub ${McpFunction}:live ${SearchDocsFunction} ${ReadDocFunction} ${SearchFunction} ${ReadFunction}
      Policies:
        - !Ref UseCache
        - !Ref AskForBuilds
        - Statement:
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [v1-roots]}}
            - Effect: Allow
              Action: s3:DeleteObject
              Resource: !Sub ${Bucket.Arn}/v1/*
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !Sub ${McpFunction.Arn}:live
                - !GetAtt SearchDocsFunction.Arn
                - !GetAtt ReadDocFunction.Arn
                - !GetAtt SearchFunction.Arn
                - !GetAtt ReadFunction.Arn
      Events:
        Schedule:
          Type: ScheduleV2
          Properties:
            Name: !Ref AWS::StackName  # SAM's default is the same in every stack.
            ScheduleExpression: !Sub rate(${WarmUpMinutes} minutes)
            Input: '{"warm": true}'

  BuildFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Handler: docshelf.lambdas.builder.handler
      MemorySize: 3008  # This is the most that a new account may use.
      Timeout: 900
      EphemeralStorage: {Size: 4096}
      Environment:
        Variables:
          DOCSHELF_TOKEN: ""
          DOCSHELF_EDGE_SECRET: ""
          DOCSHELF_WARM_UP_MINUTES: !Ref WarmUpMinutes
      Policies:
        - !Ref UseCache
        - !Ref AskForBuilds
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
              Resource: !GetAtt BuildQueue.Arn

  # Not an SQS event of the function's, for which SAM would grant every queue in the account.
  BuildTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref BuildFunction
      EventSourceArn: !GetAtt BuildQueue.Arn
      BatchSize: 1
      ScalingConfig: {MaximumConcurrency: 2}

  # The edge

  EdgeSecret:
    Type: AWS::SecretsManager::Secret
    Condition: UsesCloudFront
    Properties:
      Description: Shows that a request came through CloudFront, so that its viewer's address can be believed.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  EdgeCachePolicy:
    Type: AWS::CloudFront::CachePolicy
    Condition: UsesCloudFront
    Properties:
      CachePolicyConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        MinTTL: 0  # Any more would override `private, no-store`.
        DefaultTTL: 0
        MaxTTL: 604800
        ParametersInCacheKeyAndForwardedToOrigin:
          EnableAcceptEncodingGzip: true
          CookiesConfig: {CookieBehavior: none}
          QueryStringsConfig: {QueryStringBehavior: all}
          HeadersConfig: {HeaderBehavior: whitelist, Headers: [Authorization, Origin]}

  EdgeRequestPolicy:
    Type: AWS::CloudFront::OriginRequestPolicy
    Condition: UsesCloudFront
    Properties:
      OriginRequestPolicyConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        CookiesConfig: {CookieBehavior: none}
        QueryStringsConfig: {QueryStringBehavior: all}
        HeadersConfig:
          HeaderBehavior: whitelist
          Headers: [Accept, Content-Type, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, CloudFront-Viewer-Address]

  Edge:
    Type: AWS::CloudFront::Distribution
    Metadata: {cfn-lint: {config: {ignore_checks: [W1030]}}}  # The empty default of CertificateArn is never used.
    Condition: UsesCloudFront
    Properties:
      DistributionConfig:
        Enabled: true
        HttpVersion: http2and3
        Aliases: !If [HasDomain, [!Ref DomainName], !Ref AWS::NoValue]
        ViewerCertificate: !If
          - HasDomain
          - {AcmCertificateArn: !Ref CertificateArn, SslSupportMethod: sni-only, MinimumProtocolVersion: TLSv1.2_2021}
          - {CloudFrontDefaultCertificate: true}
        Origins:
          - Id: api
            DomainName: !Sub ${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2]}
            OriginCustomHeaders:
              - {HeaderName: X-Docshelf-Edge, HeaderValue: !Sub "{{resolve:secretsmanager:${EdgeSecret}}}"}
        DefaultCacheBehavior:
          TargetOriginId: api
          ViewerProtocolPolicy: https-only
          AllowedMethods: [GET, HEAD, OPTIONS, PUT, PATCH, POST, DELETE]  # No smaller set has POST.
          CachePolicyId: !Ref EdgeCachePolicy
          OriginRequestPolicyId: !Ref EdgeRequestPolicy
        CustomErrorResponses:  # By default these are cached for ten seconds.
          - {ErrorCode: 404, ErrorCachingMinTTL: 0}
          - {ErrorCode: 500, ErrorCachingMinTTL: 0}
          - {ErrorCode: 502, ErrorCachingMinTTL: 0}
          - {ErrorCode: 503, ErrorCachingMinTTL: 0}
          - {ErrorCode: 504, ErrorCachingMinTTL: 0}

  # Logs and alarms

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  LoggedErrors:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations:
        - {MetricNamespace: !Sub "docshelf/${AWS::StackName}", MetricName: LoggedErrors, MetricValue: "1"}

  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmMail:
    Type: AWS::SNS::Subscription
    Condition: MailsAlarms
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered five or more requests with a 5xx in five minutes.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  LoggedErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A tool failed on a fault, or a source could not be refreshed. The log has the cause.
      Namespace: !Sub docshelf/${AWS::StackName}
      MetricName: LoggedErrors
      Statistic: Sum
      Period: 1800
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  WarmUpErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The warm-up crashed or timed out.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref WarmUpFunction}]
      Statistic: Sum
      Period: 1800
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A build failed three times. The old pack is still served.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  McpUrl:
    Value: !Sub
      - https://${Host}/mcp?output=text
      - Host: !If
          - HasDomain
          - !Ref DomainName
          - !If [UsesCloudFront, !GetAtt Edge.DomainName, !Sub "${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
  DomainTarget:
    Condition: HasDomain
    Description: Give DomainName a CNAME record with this value.
    Value: !If [UsesCloudFront, !GetAtt Edge.DomainName, !GetAtt ApiDomain.RegionalDomainName]
  TokenCommand:
    Description: Run this first. It puts the token in a variable of your shell.
    Value: !Sub >-
      export DOCSHELF_TOKEN=$(aws secretsmanager get-secret-value --region ${AWS::Region} --secret-id ${Token}
      --query SecretString --output text)
  ClientCommand:
    Description: Then this, to connect Claude Code. The page at / has the settings for other clients.
    Value: !Sub
      - >-
        claude mcp add --transport http docshelf "https://${Host}/mcp?output=text"
        --header "Authorization: Bearer $DOCSHELF_TOKEN"
      - Host: !If
          - HasDomain
          - !Ref DomainName
          - !If [UsesCloudFront, !GetAtt Edge.DomainName, !Sub "${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
  EmptyBucketCommand:
    Description: Run this just before `sam delete`, which cannot delete a bucket that holds anything.
    Value: !Sub aws s3 rm s3://${Bucket} --recursive
  LogGroup:
    Value: !Ref Logs
