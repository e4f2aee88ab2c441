/** A Kubernetes object. Name a type of your own, as in `defineFunction<Deployment>`, to reach into it. */
export interface KrmResource {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
}

/** The config of a step that has a `configMap`. */
export interface KrmConfigMap extends KrmResource {
  data?: Record<string, string>;
}

export interface KrmResult {
  readonly severity: 'error' | 'warning' | 'info';
  readonly message: string;
  readonly resourceRef?: { apiVersion: string; kind: string; name: string; namespace?: string };
}

export interface KrmInput<Item, Config> {
  /** The resources that the step selects, Kptfiles and configs included. */
  readonly items: Item[];
  readonly functionConfig?: Config;
}

export interface KrmCall<Item, Config> extends KrmInput<Item, Config> {
  /** Tells the user something, at the source of `item`. An error fails the render. */
  readonly report: (severity: KrmResult['severity'], message: string, item?: KrmResource) => void;
}

export interface DefinedFunction<Item = KrmResource, Config = KrmConfigMap> {
  /** Runs the function as a pipeline does, on the very objects that it is given. */
  run(input: KrmInput<Item, Config>): Promise<{ items: Item[]; results: KrmResult[] }>;
}

/**
 * Makes a KRM function, for a module's default export. The body changes `items` in place, or
 * returns the resources that take their place.
 */
export function defineFunction<Item extends KrmResource = KrmResource, Config = KrmConfigMap>(
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a body need not return
  body: (call: KrmCall<Item, Config>) => Item[] | void | Promise<Item[] | void>,
): DefinedFunction<Item, Config> {
  return {
    async run({ items, functionConfig }) {
      const results: KrmResult[] = [];
      const report: KrmCall<Item, Config>['report'] = (severity, message, item) => {
        results.push({ severity, message, ...(item && { resourceRef: referenceTo(item) }) });
      };
      const returned: unknown = (await body({ items, functionConfig, report })) ?? items;
      if (!Array.isArray(returned))
        throw new TypeError('a function must return a list of resources, or nothing.');
      return { items: returned as Item[], results };
    },
  };
}

function referenceTo({ apiVersion, kind, metadata }: KrmResource): KrmResult['resourceRef'] {
  return { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
}
