import { writeFileSync } from 'node:fs';
import { REFERENCE_FILE, referenceText } from './reference.ts';

writeFileSync(REFERENCE_FILE, await referenceText());
