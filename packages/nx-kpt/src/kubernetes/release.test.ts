import { chooseMinorVersion } from './version.ts';

test.each([
  ['1.34', 34],
  ['v1.29', 29],
  ['1.31.2', 31],
  ['v1.30.4-gke.1200', 30],
  [1.3, 30],
  [1.22, 22],
])('%j is release %d', (version, release) => {
  expect(chooseMinorVersion(version, '1.16')).toBe(release);
});

test('the setting counts where there is no option, and its mistakes point at nx.json', () => {
  expect(chooseMinorVersion(undefined, '1.16')).toBe(16);
  expect(() => chooseMinorVersion(undefined, 'latest')).toThrow(
    /^nx.json: .*"latest".*\nWrite it as/,
  );
});
