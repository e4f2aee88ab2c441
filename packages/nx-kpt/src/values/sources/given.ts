import { isSettersStep } from '../steps.ts';
import { type ValueSource, settersFrom } from './source.ts';

/** The caller's values. Every package that runs apply-setters gets them, so they always win. */
export const givenSource: ValueSource = {
  inputs: () => ({}),
  read: ({ sources, directory, scope: { given } }) =>
    given && sources.kptfile(directory).mutators.some(isSettersStep)
      ? settersFrom(given, directory, 'the given values')
      : [],
};
