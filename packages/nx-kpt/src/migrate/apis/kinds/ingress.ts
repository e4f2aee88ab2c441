import { putPlain } from '../../../yaml/trivia.ts';
import { type Mapping, type Value, mappingAt, mappingsAt, valueAt } from '../../../yaml/value.ts';
import type { Conversion } from '../conversion.ts';
import { fillField, moveField } from '../fields.ts';

export const ingress: Conversion = {
  convert(object, { role, patched }) {
    const spec = mappingAt(object, 'spec') ?? {};
    convertBackend(mappingAt(spec, 'backend'));
    moveField(spec, 'backend', 'defaultBackend');
    if (role === 'patch')
      clearOtherPortField(spec, valueAt(patched, 'spec', 'backend', 'servicePort'));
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

/** A port's name and number were one field. In v1 a patch that sets one must clear the other. */
function clearOtherPortField(spec: Mapping, patched: Value | undefined): void {
  const port = mappingAt(spec, 'defaultBackend', 'service', 'port');
  if (!port || patched === undefined) return;
  port[isPortName(patched) ? 'name' : 'number'] ??= null;
}

/** No port's name is all digits. */
function isPortName(port: Value | undefined): boolean {
  return typeof port === 'string' && !/^[1-9]\d*$/.test(port);
}

function convertBackend(backend: Mapping | undefined): void {
  if (!backend) return;
  const port = backend.servicePort;
  const isNamed = isPortName(port);
  if (typeof port === 'string' && !isNamed) putPlain(backend, 'servicePort', port);
  moveField(backend, 'serviceName', 'service', 'name');
  moveField(backend, 'servicePort', 'service', 'port', isNamed ? 'name' : 'number');
}
