import { artifactSource } from './artifact.ts';
import { givenSource } from './given.ts';
import { overlaySource } from './overlay.ts';
import { setterFileSource } from './setter-file.ts';
import type { ValueSource } from './source.ts';
import { variableSource } from './variable.ts';

/** The one source that kpt knows. Pipelines read it themselves, as an earlier step may edit it. */
export const BASE_SOURCE: ValueSource = setterFileSource;

/** Each of these overrides the base, and those before it. */
export const OVERRIDE_SOURCES: readonly ValueSource[] = [
  overlaySource,
  artifactSource,
  variableSource,
  givenSource,
];
