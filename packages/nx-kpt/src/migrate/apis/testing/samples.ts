export const old = (apiVersion, kind, body = '', name = 'cart') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${body}`;

export const workload = (apiVersion, kind, fields = '') =>
  old(
    apiVersion,
    kind,
    `spec:
${fields}  template:
    metadata:
      labels:
        app: cart # kpt-set: \${app}
    spec:
      containers:
      - name: cart
        image: cart:1
`,
  );

export const INGRESS = old(
  'extensions/v1beta1',
  'Ingress',
  `spec:
  # When no rule matches
  backend:
    serviceName: fallback
    servicePort: http
  rules:
  - host: 'shop.example.com' # kpt-set: \${host}
    http:
      paths:
      - path: /cart
        backend:
          serviceName: cart # kpt-set: \${app}
          # Not the admin port
          servicePort: 80 # kpt-set: \${port}
`,
);

export const crd = (fields, group = 'example.com') =>
  old(
    'apiextensions.k8s.io/v1beta1',
    'CustomResourceDefinition',
    `spec:\n  group: ${group}\n  names: {kind: Widget, plural: widgets}\n${fields}`,
    `widgets.${group}`,
  );

export const CRD = crd(`  version: v1
  versions:
  - {name: v1, served: true, storage: true}
  - {name: v2, served: true, storage: false}
  subresources:
    status: {}
  additionalPrinterColumns:
  - {name: Size, type: integer, JSONPath: .spec.size}
  validation:
    openAPIV3Schema:
      properties:
        spec:
          properties:
            size:
              type: integer
              maximum: 9 # kpt-set: \${largest}
`);

/** A schema that breaks each of the rules for structural ones. */
export const LOOSE_CRD = crd(
  `  version: v1
  validation:
    openAPIV3Schema:
      properties:
        metadata:
          properties: {name: {maxLength: 20}, labels: {type: object}}
        spec:
          properties:
            port: {oneOf: [{type: string}, {type: integer}]}
            anything: {description: Any value}
            list: {type: array}
            limits: {additionalProperties: {type: string}}
            closed: {properties: {a: {type: string}}, additionalProperties: false}
            either: {anyOf: [{type: array}, {type: boolean}]}
            source: {oneOf: [{required: [git], properties: {git: {minLength: 1}}}, {required: [oci]}]}
            typo: {type: string, descripton: Ignored}
`,
  'widgets.k8s.io',
);

export const WEBHOOKS = old(
  'admissionregistration.k8s.io/v1beta1',
  'ValidatingWebhookConfiguration',
  `webhooks:
- name: check.example.com
  clientConfig: {service: {namespace: shop, name: check}}
- name: check.example.com
  clientConfig: {service: {namespace: shop, name: audit}}
  failurePolicy: Fail
  sideEffects: NoneOnDryRun
`,
);

export const AUTOSCALER = old(
  'autoscaling/v2beta1',
  'HorizontalPodAutoscaler',
  `spec:
  scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: cart}
  maxReplicas: 5
  metrics:
  - type: Resource
    resource:
      name: cpu
      targetAverageUtilization: 80 # kpt-set: \${cpu}
  - type: Pods
    pods: {metricName: requests, targetAverageValue: 1k}
  - type: Object
    object:
      target: {apiVersion: v1, kind: Service, name: cart}
      metricName: hits
      targetValue: 10
  - type: External
    external:
      metricName: queue
      metricSelector: {matchLabels: {topic: orders}}
      targetAverageValue: 30
`,
);

export const ROLE = old(
  'rbac.authorization.k8s.io/v1beta1',
  'ClusterRole',
  `rules:\n- {apiGroups: [""], resources: [pods], verbs: [get]}\n`,
);

export const BUDGET = old(
  'policy/v1beta1',
  'PodDisruptionBudget',
  'spec:\n  minAvailable: 1\n  selector: {}\n',
);

export const ENDPOINT_SLICE = old(
  'discovery.k8s.io/v1beta1',
  'EndpointSlice',
  `addressType: IPv4
endpoints:
- addresses: [10.1.2.3]
  topology: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: west, rack: a}
`,
);

export const PRIORITY_LEVEL = old(
  'flowcontrol.apiserver.k8s.io/v1beta2',
  'PriorityLevelConfiguration',
  `spec:
  type: Limited
  limited: {assuredConcurrencyShares: 5, limitResponse: {type: Reject}}
`,
);

const CRON_JOB = old(
  'batch/v1beta1',
  'CronJob',
  `spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: run, image: run}]}}}
`,
);

export const SAMPLES = [
  workload('extensions/v1beta1', 'Deployment', '  rollbackTo: {revision: 1}\n'),
  workload('extensions/v1beta1', 'Deployment', '  strategy: {type: Recreate}\n'),
  workload('extensions/v1beta1', 'DaemonSet', '  templateGeneration: 1\n'),
  workload('extensions/v1beta1', 'ReplicaSet'),
  workload('apps/v1beta1', 'Deployment'),
  workload('apps/v1beta1', 'StatefulSet', '  serviceName: cart\n'),
  old('extensions/v1beta1', 'NetworkPolicy', 'spec: {podSelector: {}}\n'),
  old('scheduling.k8s.io/v1beta1', 'PriorityClass', 'value: 10\n'),
  old('storage.k8s.io/v1beta1', 'StorageClass', 'provisioner: example.com/disk\n'),
  crd('  version: v1\n'),
  crd(`  version: v1
  preserveUnknownFields: false
  validation: {openAPIV3Schema: {type: object}}
  conversion:
    strategy: Webhook
    webhookClientConfig: {service: {namespace: shop, name: convert}}
`),
  AUTOSCALER,
  BUDGET,
  CRD,
  CRON_JOB,
  ENDPOINT_SLICE,
  INGRESS,
  LOOSE_CRD,
  PRIORITY_LEVEL,
  ROLE,
  WEBHOOKS,
];
