import { parentPort } from 'node:worker_threads';
import { type ModuleRequest, runModule } from './protocol.ts';

parentPort?.on('message', (request: ModuleRequest) => {
  void runModule(request).then((response) => parentPort?.postMessage(response));
});
