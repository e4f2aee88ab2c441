import type { ExecutorContext, TaskGraph } from '@nx/devkit';
import { type JobStatus, runJobs } from '../../commands/scheduler.ts';
import type { Scope } from '../../workspace/scope.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { idOf, workspaceOf } from './nx-run.ts';
import type { OptionsSchema, RawOptions } from './options.ts';
import { PlannedTask, type TaskOptions, type TaskSpec, rawOptionsOf } from './planned-task.ts';
import { printsOutputOf } from './printed-output.ts';
import { Task } from './task.ts';

export type { PlannedTask, Task, TaskOptions };

export interface Batch<Options> {
  readonly workspace: Workspace;
  /** A batch may hold any part of a run. Without batching, it holds one task. */
  readonly tasks: readonly Task<Options>[];
  /** Every task of this target in the run, those of this batch included. */
  readonly planned: readonly PlannedTask<Options>[];
  readonly context: ExecutorContext;
}

/** What an executor does with one batch. */
export interface Work<Options> {
  /** Fails by throwing. The tasks that wait for this one are then skipped. */
  run(task: Task<Options>): Promise<void> | void;
  /** Cleans up after a task that failed, unless not even its scope could be read. */
  onFailure?(task: Task<Options>): void;
  /** Tasks to wait for, besides those that Nx names. Together they must form no cycle. */
  waitsFor?(task: Task<Options>): readonly Task<Options>[];
  /** By default, the task of a package that is not in its environment is skipped, and says so. */
  readonly runsExcluded?: boolean;
  /** How many tasks may run at once. */
  readonly concurrency?: number;
}

/** It has no times, as those make Nx's report at the end of a run quadratic in a batch's size. */
export interface TaskResult {
  readonly task: string;
  readonly result: {
    readonly success: boolean;
    readonly status: JobStatus;
    readonly terminalOutput: string;
  };
}

type Start<Options> = (batch: Batch<Options>) => Promise<Work<Options>> | Work<Options>;

export interface Executors {
  readonly executor: (
    options: RawOptions,
    context: ExecutorContext,
  ) => Promise<{ success: boolean }>;
  readonly batchExecutor: (
    graph: TaskGraph,
    inputs: Record<string, RawOptions>,
    overrides: unknown,
    context: ExecutorContext,
  ) => AsyncGenerator<TaskResult>;
}

interface Request {
  readonly spec: TaskSpec;
  readonly options: RawOptions;
  readonly dependencies: readonly string[];
}

const DEFAULT_CONCURRENCY = 8;

/** Makes both of the forms in which Nx calls an executor. */
export function defineExecutor<Options extends TaskOptions>(
  schema: OptionsSchema,
  start: Start<Options>,
): Executors {
  return {
    async executor(options, context) {
      const { projectName: project = '', targetName: target = '', configurationName } = context;
      const id = [project, target, configurationName].filter(Boolean).join(':');
      const spec = context.taskGraph?.tasks[id] ?? {
        id,
        target: { project, target },
        overrides: {},
      };
      let success = false;
      const requests = [{ spec, options, dependencies: [] }];
      // Without batching, a summary would only become part of the task's own output.
      for await (const { result } of runBatch(schema, start, requests, context, () => true)) {
        process.stdout.write(result.terminalOutput);
        success = result.success;
      }
      return { success };
    },

    batchExecutor(graph, inputs, _overrides, context) {
      const requests = Object.values(graph.tasks).map((spec) => ({
        spec,
        options: inputs[spec.id] ?? {},
        dependencies: graph.dependencies[spec.id]?.map(idOf) ?? [],
      }));
      return runBatch(schema, start, requests, context, printsOutputOf(context));
    },
  };
}

/** Nx orders nothing and skips nothing inside a batch, so the workspace's scheduler does both. */
async function* runBatch<Options>(
  schema: OptionsSchema,
  start: Start<Options>,
  requests: readonly Request[],
  context: ExecutorContext,
  isOutputPrinted: (id: string) => boolean,
): AsyncGenerator<TaskResult> {
  const dependencyIds = new Map(requests.map(({ spec, dependencies }) => [spec.id, dependencies]));
  const workspace = workspaceOf(context, [...dependencyIds.keys()]);
  const tasks = requests.map(({ spec, options }) => {
    const project = workspace.project(spec.target.project);
    return new Task<Options>(spec, project, schema, options, workspace.printer);
  });
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const others = Object.values<TaskSpec>(context.taskGraph?.tasks ?? {})
    .filter(({ id, target }) => target.target === requests[0]?.spec.target.target && !byId.has(id))
    .filter(({ target }) => workspace.has(target.project))
    .map((spec) => {
      const project = workspace.project(spec.target.project);
      return new PlannedTask<Options>(spec, project, schema, rawOptionsOf(spec, context));
    });

  const work = await startOrFail(start, {
    workspace,
    tasks,
    planned: [...tasks, ...others],
    context,
  });
  const finished = runJobs({
    jobs: tasks,
    concurrency: work.concurrency ?? DEFAULT_CONCURRENCY,
    dependenciesOf: (task) => [
      ...(dependencyIds.get(task.id) ?? []).flatMap((id) => byId.get(id) ?? []),
      ...(work.waitsFor?.(task) ?? []),
    ],
    async run(task) {
      let scope: Scope | undefined;
      try {
        scope = task.scope;
        workspace.check(task.project, scope);
        const exclusion = workspace.exclusionOf(task.project, scope);
        if (exclusion === undefined || work.runsExcluded) await work.run(task);
        else task.log(`Skipped: ${exclusion}.`);
        return true;
      } catch (error) {
        task.logFailure(error);
        if (scope) work.onFailure?.(task);
        return false;
      }
    },
  });
  for await (const [task, status] of finished) {
    if (status === 'success' && !isOutputPrinted(task.id)) task.printSummary();
    const result = { success: status === 'success', status, terminalOutput: task.output() };
    yield { task: task.id, result };
  }
}

/** If the batch cannot start, each of its tasks fails with the reason. */
async function startOrFail<Options>(
  start: Start<Options>,
  batch: Batch<Options>,
): Promise<Work<Options>> {
  try {
    return await start(batch);
  } catch (error) {
    return {
      run() {
        throw error;
      },
    };
  }
}
