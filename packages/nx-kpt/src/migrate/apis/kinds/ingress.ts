import { putPlain } from '../../../yaml/notes.ts';
import { type Mapping, mappingAt, mappingsAt } from '../../../yaml/value.ts';
import type { Conversion } from '../conversion.ts';
import { fillField, moveField } from '../fields.ts';

export const ingress: Conversion = {
  convert(object) {
    const spec = mappingAt(object, 'spec') ?? {};
    convertBackend(mappingAt(spec, 'backend'));
    moveField(spec, 'backend', 'defaultBackend');
    // A patch replaces the whole list of rules, so its paths need a type as well.
    for (const path of mappingsAt(spec, 'rules').flatMap((it) => mappingsAt(it, 'http', 'paths'))) {
      fillField(path, 'pathType', 'ImplementationSpecific', 'backend');
      convertBackend(mappingAt(path, 'backend'));
    }
  },

  moves: () => [
    [/(?<=\/backend)\/serviceName$/, '/service/name'],
    [/(?<=\/backend)\/servicePort$/, '/service/port'],
    [/^spec\/backend(?=\/|$)/, 'spec/defaultBackend'],
  ],
};

function convertBackend(backend: Mapping | undefined): void {
  if (!backend) return;
  const port = backend.servicePort;
  // No port's name is all digits.
  if (typeof port === 'string' && /^[1-9]\d*$/.test(port)) putPlain(backend, 'servicePort', port);
  const isNamed = typeof backend.servicePort === 'string';
  moveField(backend, 'serviceName', 'service', 'name');
  moveField(backend, 'servicePort', 'service', 'port', isNamed ? 'name' : 'number');
}
