import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { BerthError, isDiskFull, messageOf } from '../../../../sandbox-image/protocol/errors.ts';
import { giveWay } from '../../../lib/thread-work.ts';
import type { StoreCall, StoreReply } from '../store-thread.ts';
import { removeStoreFile } from './database.ts';
import { Store, type StoreLimits } from './store.ts';

/** Less than that of bulk work, since changing calls wait for their checkpoints. */
const NICENESS = 5;

function serve(port: MessagePort, limits: StoreLimits): void {
  const stores = new Map<string, Store>();

  function run({ file, method, args }: StoreCall): unknown {
    if (method === 'destroy') {
      stores.get(file)?.close();
      stores.delete(file);
      return removeStoreFile(file);
    }
    const store = stores.get(file) ?? new Store(file, limits);
    stores.set(file, store);
    return Reflect.apply(store[method], store, args);
  }

  port.on('message', async (call: StoreCall | 'close') => {
    if (call === 'close') {
      for (const store of stores.values()) store.close();
      return port.close();
    }
    try {
      port.postMessage({ id: call.id, result: await run(call) } satisfies StoreReply);
    } catch (error) {
      port.postMessage({ id: call.id, error: describe(error) } satisfies StoreReply);
    }
  });
}

function describe(error: unknown): StoreReply['error'] {
  if (error instanceof BerthError) return { code: error.code, message: error.message };
  if (isDiskFull(error))
    return { code: 'E_NO_SPACE', message: "The server's disk is full. The operator has to free space on it." };
  return { message: messageOf(error) };
}

giveWay(NICENESS);
serve(parentPort as MessagePort, workerData);
